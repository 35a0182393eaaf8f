import { paragraphs, type Part } from '../../platform/markdown/compose.js';
import { splitOpening } from '../../platform/markdown/opening.js';
import { clip, oneLine, printable } from '../../platform/text.js';
import type { Plan } from '../plan/plan.js';
import { openingOf } from '../stories/summary.js';
import { isAgentsText, issuesToClose, withoutClosingSentences, withoutCommands } from './closing.js';

const TYPES = 'feat|fix|chore|docs|refactor|test|build|ci|perf|style|revert';
/** The start of a Conventional Commits header, such as `fix(api): `. */
export const CONVENTIONAL = new RegExp(`^((?:${TYPES})(?:\\([^)]*\\))?!?): `);
const TYPE_OF_PIPELINE = new Map([
  ['quick', 'fix'],
  ['docs', 'docs'],
  ['refactor', 'refactor'],
]);
/** The longest header that commitlint's conventional rules allow. */
const MAX_HEADER = 100;
const MAX_TITLE = 72;
const MAX_PARAGRAPH = 1000;

/** A title from a request: its first line or, if that is long, its first clause or as many words as fit. */
export function titleFrom(request: string): string {
  const line = oneLine(printable(request).trim().split('\n')[0] ?? '', Infinity).replace(/\.$/, '');
  if (line.length <= MAX_TITLE) return line;
  const start = line.slice(0, MAX_TITLE);
  return /^.{24,}?(?=[.:;] )/.exec(start)?.[0] ?? clip(`${start.replace(/,? \S*$/, '')}…`, MAX_TITLE);
}

export const commitType = (pipeline = ''): string => TYPE_OF_PIPELINE.get(pipeline) ?? 'feat';

/**
 * Conventional Commits allows no capital at the start and no full stop. A name such as `HttpClient` keeps its spelling,
 * in backticks.
 */
function asSubject(title: string): string {
  const [word] = /^\p{Lu}[\p{L}\d_]*/u.exec(title) ?? [''];
  const isName = /.\p{Lu}/u.test(word);
  return ((isName ? `\`${word}\`` : word.toLowerCase()) + title.slice(word.length)).replace(/\.+$/, '');
}

/**
 * Fills in the `commit_message` template. `type` applies unless the title starts with its own. It defaults to `chore`,
 * for commits of storyrun's own files.
 */
export function fillMessage(
  { commit_message }: Pick<Plan['config'], 'commit_message'>,
  { id, title, type = 'chore' }: { id: string; title: string; type?: string },
): string {
  const text = oneLine(printable(title.replace(/\s/g, ' ')));
  const [prefix = '', ownType = type] = CONVENTIONAL.exec(text) ?? [];
  const fill = (shown: string): string =>
    commit_message.replace(/\{(id|type|title)\}/g, (_, name: 'id') => ({ id, type: ownType, title: shown })[name]);
  if (!commit_message.startsWith('{type}') && !CONVENTIONAL.test(commit_message)) return fill(text);
  const room = MAX_HEADER - fill('').split('\n')[0]!.length;
  return fill(oneLine(asSubject(text.slice(prefix.length)), Math.max(room, 20)));
}

/** No line may begin with `#`, which git takes for a comment when the commit is amended or rebased. */
const LINE = /\S.{0,70}\S(?= (?!#)|$)|\S{1,100}(?: #\S{0,20})*/gu;
const BEFORE_ITEM = /\n(?=\s*(?:[-*>]|\d+\.) )/;

/** Wraps a text as git's own conventions and commitlint ask. Its paragraphs and the items of its lists stay apart. */
function wrapped(text: string): string {
  const wrap = (item: string): string[] => oneLine(item, Infinity).match(LINE) ?? [];
  const blocks = clip(printable(text), MAX_PARAGRAPH).split(/\n\s*\n/);
  return paragraphs(...blocks.map((block) => block.split(BEFORE_ITEM).flatMap(wrap).join('\n')));
}

/** The template's own later paragraphs stay last, since they are usually trailers. */
function withBody(message: string, body: Part[], trailers: string[] = []): string {
  const [subject = '', ...own] = message.split('\n');
  return paragraphs(subject, ...body.map((text) => text && wrapped(text)), trailers.join('\n'), own.join('\n').trim());
}

/** What the run adds to the message of the commit that holds its work. */
export interface Work {
  /** The opening of an agent's summary. */
  summary?: string;
  messages?: { text: string; via: 'steer' | 'reopen' }[];
  /** The subjects of the commits that the branch has already. */
  earlier?: string[];
}

/** The story's title as a commit or a pull request may have it. */
const titleOfStory = (plan: Pick<Plan, 'build' | 'story'>): string =>
  isAgentsText(plan) ? withoutCommands(plan.story.story.title) : plan.story.story.title;

/** The first commit of a story has its title. A later one is named after the request that reopened the story. */
export function commitMessage(plan: Plan, { summary = '', messages = [], earlier = [] }: Work = {}): string {
  const { story, acceptance_criteria } = plan.story;
  const fill = (title: string): string =>
    fillMessage(plan.config, { id: story.id, title, type: commitType(plan.pipeline.name) });
  const isFree = (title: string): boolean => !earlier.includes(fill(title).split('\n')[0] ?? '');
  const isFirst = isFree(titleOfStory(plan));
  const request = isFirst ? undefined : messages.findLast(({ via }) => via === 'reopen')?.text;
  let title = isFirst ? titleOfStory(plan) : withoutCommands(titleFrom(request ?? ''));
  for (let round = 1; !title || !isFree(title); round++) title = `Follow-up ${round} to ${titleOfStory(plan)}`;

  const asked = isFirst
    ? story.description || openingOf(plan.story) || acceptance_criteria.join('; ')
    : (request ?? '');
  const why = splitOpening(withoutClosingSentences(asked)).opening;
  const body = [oneLine(why, Infinity).replace(/\.$/, '') !== title && why, summary].map(
    (text) => text && withoutCommands(text),
  );
  return withBody(
    fill(title),
    body.some(Boolean) ? body : [`This is the work on ${story.id}.`],
    issuesToClose(plan, messages).map((issue) => `Closes ${issue}`),
  );
}

/** The message of any other commit of storyrun's, such as the report's. */
export function choreMessage(
  { config, story: { story } }: Pick<Plan, 'config' | 'story'>,
  title: string,
  body?: string,
): string {
  return withBody(fillMessage(config, { id: story.id, title: withoutCommands(title) }), [
    body && withoutCommands(body),
  ]);
}
