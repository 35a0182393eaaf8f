// Makes a story of Markdown: one written for storyrun, or another tool's spec as it stands.
import { fenced, paragraphs } from '../../../platform/markdown/compose.js';
import { shellQuote } from '../../../platform/text.js';
import { explain } from '../../../platform/yaml/issues.js';
import { quoted, unreadable, type Path, type Problem, type Reading } from '../../../platform/yaml/problem.js';
import { asStoryId } from '../file-names.js';
import { MAX_CRITERIA, storySchema, type Story } from '../schema.js';
import { blocksOf, nameIn, textOf, type Block } from './blocks.js';
import { findCriteria, withoutCriteria, type Criterion, type Found, type Remainder } from './criteria.js';
import { readFrontMatter, splitFrontMatter, strayKeys, type FrontMatter } from './front-matter.js';

export interface Spec {
  id: string;
  /** As a command would name it. */
  file: string;
  text: string;
  /** The other files of a spec that is a folder. Only those that `holdCriteria` are searched for them. */
  others?: { name: string; text: string; holdsCriteria: boolean }[];
  /** Keys from a file of their own, in place of front matter. */
  keys?: string;
}

const DESCRIPTION = /^(description|why|introduction|(feature )?overview|summary|background|goal|problem( statement)?)$/;
const KIND_OF_DOCUMENT =
  / [—–-] requirements$|^(feature specification|feature|specification|spec|(bugfix )?requirements( document)?|change( proposal)?|proposal)\s*(:|[—–-] |$)\s*/i;

const withLineFeeds = (text: string): string => text.replace(/\r\n?/g, '\n').replace(/[\u00a0\u202f]/g, ' ');

export function titleFromId(id: string): string {
  const words = id.replace(/^[\d-]+-(?=\D)/, '').replace(/[-_]+/g, ' ');
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** Takes the title and the description out of what is left of the main file. */
function takeOpening(rest: Remainder, hasTitle: boolean): { title: string; description: string } {
  const [first] = rest;
  const isTitle =
    first?.kind === 'heading' && !DESCRIPTION.test(nameIn(first.text)) && (!hasTitle || first.level === 1);
  const title = isTitle ? first.text.replace(KIND_OF_DOCUMENT, '') : '';
  if (isTitle) rest.shift();
  const takeFrom = (start: number): Block[] => {
    const end = rest.findIndex((block, at) => at >= start && (block.kind === 'heading' || block.kind === 'criteria'));
    return rest.splice(start, (end < 0 ? rest.length : end) - start) as Block[];
  };
  const lead = takeFrom(0);
  const heading = rest.findIndex((block) => block.kind === 'heading' && DESCRIPTION.test(nameIn(block.text)));
  const named = heading < 0 ? [] : takeFrom(heading + 1);
  if (named.length > 0) rest.splice(heading, 1);
  // Lines such as "**Status**: Draft" describe the document, and not the change.
  const isFact = (block: Block): boolean => block.kind === 'paragraph' && /^\*\*[\w ]+(\*\*:|:\*\*)/.test(block.text);
  rest.unshift(...lead.filter(isFact));
  return { title, description: textOf([...lead.filter((block) => !isFact(block)), ...named]) };
}

/** Where the criteria come in groups, each group's place says which they are. `first` is this file's first number. */
function contextOf(rest: Remainder, first: number, isGrouped: boolean): string {
  const blocks = rest.flatMap((block): Block | [] => {
    if (block.kind !== 'criteria') return block;
    const [from, to] = [first + block.from, first + block.to];
    const text = from === to ? `(Criterion ${from}.)` : `(Criteria ${from} to ${to}.)`;
    return isGrouped ? { kind: 'verbatim', line: 0, text } : [];
  });
  return textOf(blocks);
}

/** Backlog.md writes `BACK-7` for `back-7`, and keeps `task-7` in a project that has changed its prefix since. */
function dependencyId(written: string, { id }: Spec, ownId: string | undefined): string {
  const [, prefix] = /^([a-z]+)-\d+(\.\d+)*$/.exec(id) ?? [];
  const [, theirs = '', number] = /^([a-z]+)-(\d+(?:\.\d+)*)$/i.exec(written) ?? [];
  if (!prefix || !number || ownId === undefined) return asStoryId(written);
  return `${theirs.toLowerCase() === 'task' && prefix !== 'draft' ? prefix : theirs.toLowerCase()}-${number}`;
}

function problemsOf(text: string, { file }: Spec, count: number): Problem[] {
  const conflict = text.split('\n').findIndex((line) => line.startsWith('<<<<<<< '));
  if (conflict >= 0) return [{ line: conflict + 1, message: 'A merge conflict is still marked here.' }];
  const plan = `\`storyrun plan --from ${shellQuote(file)}\``;
  if (count > MAX_CRITERIA)
    return [{ line: 1, message: `It has ${count} criteria, and a story may have ${MAX_CRITERIA}. ${plan} splits it.` }];
  if (count > 0) return [];
  const message = `It has no criteria. List them under a heading "Acceptance criteria", or have an agent draft them: ${plan}`;
  return [{ line: 1, message }];
}

type SpecFile = { name: string } & Found;

/** The main file, whose text is `body`, and then the others. */
function filesOf(spec: Spec, body: string): [SpecFile, ...SpecFile[]] {
  const others = (spec.others ?? []).map(({ name, text: written, holdsCriteria }) => {
    const blocks = blocksOf(splitFrontMatter(withLineFeeds(written)).body);
    return { name, ...(holdsCriteria ? findCriteria(blocks) : withoutCriteria(blocks)) };
  });
  const blocks = blocksOf(body);
  const isElsewhere = others.some(({ criteria }) => criteria.length > 0);
  const main = { name: '', ...(isElsewhere ? withoutCriteria(blocks) : findCriteria(blocks)) };
  return [main, ...others];
}

/** What planning takes from a spec. Unlike a story, it may have any number of criteria, and keys that do not fit. */
export function outlineOfSpec(spec: Spec): { title: string; criteria: string[]; dependsOn: string[] } {
  const { keys, body } = splitFrontMatter(withLineFeeds(spec.text));
  const front = readFrontMatter(keys || withLineFeeds(spec.keys ?? '')).value ?? {};
  const files = filesOf(spec, body);
  return {
    title: front.title ?? takeOpening(files[0].rest, false).title,
    criteria: [
      ...(front.acceptance_criteria ?? []),
      ...files.flatMap(({ criteria }) => criteria.map(({ text }) => text)),
    ],
    dependsOn: (front.depends_on ?? []).map((written) => dependencyId(written, spec, front.id)),
  };
}

/** Says what reads like a criterion or a rule, and yet is only context. */
function contextWarnings({ rest, passedOver }: SpecFile, front: FrontMatter): Problem[] {
  const rules = rest.flatMap((block, at) => {
    if (block.kind !== 'heading') return [];
    const name = nameIn(block.text);
    const next = rest[at + 1];
    const isScope =
      name === 'scope' && next && next.kind !== 'criteria' && /^\W*(do.not.)?modify\W*:/i.test(textOf([next]));
    const key = isScope || name === 'do not modify' ? 'scope' : name === 'depends on' ? 'depends_on' : undefined;
    const message = `This section is only context. To have it enforced, set \`${key}\` in the front matter.`;
    return key && !front[key] ? { line: block.line, message } : [];
  });
  const message = 'This is only context, so it is not judged. To have it judged, make it an item of the criteria.';
  return [...passedOver.slice(0, 5).map((line) => ({ line, message })), ...rules];
}

export function readMarkdownStory(spec: Spec): Reading<Story> {
  const text = withLineFeeds(spec.text);
  const { keys, body } = splitFrontMatter(text);
  const front = readFrontMatter(keys || withLineFeeds(spec.keys ?? ''));
  if (!front.value || front.errors.length > 0) return unreadable(front.errors);
  const { id, title, description, workflow, acceptance_criteria = [], depends_on, ...more } = front.value;

  const files = filesOf(spec, body);
  const [main] = files;
  const found: Criterion[] = files.flatMap(({ criteria }) => criteria);
  const problems = [...strayKeys(body), ...problemsOf(text, spec, acceptance_criteria.length + found.length)];
  if (problems.length > 0) return unreadable(problems);

  const isGrouped = files.flatMap(({ rest }) => rest).filter(({ kind }) => kind === 'criteria').length > 1;
  const opening = takeOpening(main.rest, title !== undefined);
  let first = acceptance_criteria.length + 1;
  const sections = files.map(({ name, criteria, rest }) => {
    const context = contextOf(rest, first, isGrouped);
    first += criteria.length;
    return paragraphs(name && context && `#### From ${name}`, context);
  });
  const dependencies = depends_on?.map((written) => dependencyId(written, spec, id));
  // The round trip drops the keys that have no value.
  const values: unknown = JSON.parse(
    JSON.stringify({
      story: {
        id: spec.id,
        title: title ?? (opening.title || titleFromId(spec.id)),
        description: paragraphs(description, opening.description) || undefined,
        workflow,
      },
      acceptance_criteria: [...acceptance_criteria, ...found.map((criterion) => criterion.text)],
      ...more,
      depends_on: dependencies?.length ? dependencies : undefined,
      context: paragraphs(more.context, ...sections, front.others && fenced(front.others, 'yaml')) || undefined,
    }),
  );

  const lineOf = (path: Path): number =>
    path[0] === 'acceptance_criteria'
      ? (main.criteria[Number(path[1]) - acceptance_criteria.length]?.line ?? 1)
      : front.lineOf(path[0] === 'story' ? path.slice(1) : path);
  const parsed = storySchema.safeParse(values);
  const errors = (parsed.error?.issues ?? [])
    .flatMap((issue) => explain(issue, values))
    .map(({ path, message }) => ({ line: lineOf(path), message }));
  const warnings = [...front.warnings, ...contextWarnings(main, front.value)];
  if (id !== undefined && id.toLowerCase() !== spec.id.toLowerCase()) {
    const message = `id: ${quoted(id)} differs from the file's name, so the story is ${spec.id}.`;
    warnings.push({ line: front.lineOf(['id']), message });
  }
  const open = text.split('\n').findIndex((line) => line.includes('[NEEDS CLARIFICATION'));
  if (open >= 0) warnings.push({ line: open + 1, message: 'This question is open, so an agent will decide it.' });
  return { value: parsed.data, asWritten: values, errors, warnings, lineOf };
}
