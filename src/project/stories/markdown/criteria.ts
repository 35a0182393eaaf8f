// Finds the criteria among a document's blocks. The same few rules serve every tool's layout.
import { indentOf, itemText, LABEL, nameIn, textOf, type Block } from './blocks.js';

export interface Criterion {
  text: string;
  line: number;
}

/** The document without its criteria. A run of them leaves the numbers that it had, counted from 0 in this document. */
export type Remainder = (Block | { kind: 'criteria'; from: number; to: number })[];

export interface Found {
  criteria: Criterion[];
  rest: Remainder;
  /** The lines of what stands among the criteria and is not taken for one. */
  passedOver: number[];
}

const ACCEPTANCE = /^acceptance( (criteria|criterion|criterias|scenarios?|tests?))?$/;
/** A heading may also say which criteria these are, as in "Further acceptance criteria for the API". */
const SOME_ACCEPTANCE =
  /^\P{L}*((additional|further|more|other|(non-?)?functional|technical) )?acceptance criteria(\P{L}*$|(:| [—–-]| for) )/iu;
const SCENARIO = /^[*_]*scenario\b[\s\d.]*[:.—–-]/i;
/** These may mean something else, so they count only in a document that has nothing better. */
const SECOND_BEST = /^((success )?criteria|scenarios|requirements|done when|(expected|unchanged) behaviou?r)$/;
/** A section with such a name holds no criteria, even if it stands below their heading or has one of its own. */
const NO_CRITERIA =
  /^(removed( requirements?| scenarios?)?|(implementation )?(notes?|plan|summary)|(technical|design) (notes|details)|do not modify|depends on|dependencies|final summary|out of scope|non goals|tasks|open questions|references|definition of done)$/;

/** The start of a line that is meant as an item, although Markdown does not take it for one. */
const LOOSE_MARKER =
  /^\s*(?:[•◦▪‣–—]\s*|[-*+]\s+|-(?=[[\p{L}])|\d+[.)]\s+|\d+(?:\.\d+)+\.?\s+|[a-z][.)]\s+|(?=\[[ xX]?\]\s))/u;

/** Backlog.md numbers its criteria from `#1`. Elsewhere such a number names an issue. */
function withoutNumbers(criteria: Criterion[]): Criterion[] {
  if (!criteria.some(({ text }) => /^#1\s/.test(text))) return criteria;
  return criteria.map(({ text, line }) => ({ text: text.replace(/^#\d+\s+/, ''), line }));
}

function looseItems({ lines, line }: Block & { kind: 'paragraph' }): Criterion[] {
  const least = Math.min(...lines.filter((text) => LOOSE_MARKER.test(text)).map(indentOf));
  const items: Criterion[] = [];
  for (const [at, text] of lines.entries()) {
    const words = itemText([{ kind: 'verbatim', line, text: text.replace(LOOSE_MARKER, '').trim() }]);
    if (LOOSE_MARKER.test(text) && items.length > 0 && indentOf(text) >= least + 2)
      items.at(-1)!.text += `\n- ${words}`;
    else if (LOOSE_MARKER.test(text)) items.push({ text: words, line: line + at });
    else if (items.length > 0) items.at(-1)!.text += ` ${words}`;
  }
  return items;
}

const firstLines = (block: Block & { kind: 'paragraph' }, count: number): Block => ({
  ...block,
  text: block.lines
    .slice(0, count)
    .map((text) => text.trim())
    .join(' '),
});

/** The label that a paragraph ends in or begins with, such as `**Acceptance Scenarios**:`. */
const isLabel = (block: Block, name: RegExp): boolean =>
  block.kind === 'paragraph' &&
  block.lines.some((text, at) => name.test(nameIn(text)) && (at === 0 || /[:*]\s*$/.test(text)));

/** A section is a scenario if its heading says so, or if it has one set of Given and Then. `blocks` follow the heading. */
function scenarioAt(all: Block[], at: number): (Criterion & { blocks: number }) | undefined {
  const heading = all[at]!;
  if (
    heading.kind !== 'heading' ||
    at === 0 ||
    [ACCEPTANCE, SECOND_BEST].some((name) => name.test(nameIn(heading.text)))
  )
    return undefined;
  const end = all.findIndex(({ kind }, index) => index > at && (kind === 'heading' || kind === 'rule'));
  const body = all.slice(at + 1, end < 0 ? undefined : end);
  const steps = textOf(body, '\n');
  const isOne =
    SCENARIO.test(heading.text) ||
    (/^[-*_ ]*given\b[^]*\bthen\b/im.test(steps) && !/^- [*_]*given\b.*\bthen\b/im.test(steps));
  return isOne ? { text: `${heading.text}\n${steps}`, line: heading.line, blocks: body.length } : undefined;
}

function extract(blocks: Block[], name: RegExp | undefined): Found {
  const criteria: Criterion[] = [];
  const passedOver: number[] = [];
  const rest: Remainder = [];
  const take = ({ text, line }: Criterion): void => {
    if (!text.trim()) return;
    const last = rest.at(-1);
    if (last?.kind === 'criteria') last.to++;
    else rest.push({ kind: 'criteria', from: criteria.length, to: criteria.length });
    criteria.push({ text: text.trim(), line });
  };
  // Each is the level of the heading that began it. A label has no level, so that any heading ends it.
  let [section, closed]: (number | undefined)[] = [];
  let indent: number | undefined;

  for (let at = 0; at < blocks.length; at++) {
    const block = blocks[at]!;
    const isTitle = at === 0;
    const label = block.kind === 'paragraph' && LABEL.test(block.lines[0] ?? '') ? nameIn(block.lines[0]!) : undefined;
    if (label !== undefined && section !== undefined && (closed ?? Infinity) === Infinity)
      closed = NO_CRITERIA.test(label) ? Infinity : undefined;
    if (block.kind === 'heading') {
      if (block.level <= (closed ?? 0)) closed = undefined;
      if (closed === undefined && !isTitle && NO_CRITERIA.test(nameIn(block.text))) closed = block.level;
      if (block.level <= (section ?? 0)) section = undefined;
      // One word, such as "Tasks" or "Notes", may as well name a group of criteria.
      if (section !== undefined && closed === block.level && !nameIn(block.text).includes(' '))
        passedOver.push(block.line);
      indent = undefined;
      // Criteria that merely follow the notes, under a deeper heading, are still the criteria if there are no others.
      if (criteria.length === 0 && name?.test(nameIn(block.text))) closed = undefined;
    }
    const isOpen = closed === undefined;
    const isInSection = isOpen && section !== undefined;
    const scenario = isOpen && (isInSection || !name) ? scenarioAt(blocks, at) : undefined;

    if (scenario) {
      take(scenario);
      at += scenario.blocks;
    } else if (isOpen && name && block.kind === 'heading' && name.test(nameIn(block.text))) {
      section ??= block.level;
    } else if (
      isOpen &&
      name === ACCEPTANCE &&
      !isTitle &&
      block.kind === 'heading' &&
      SOME_ACCEPTANCE.test(block.text)
    ) {
      rest.push(block);
      section ??= block.level;
    } else if (isOpen && name && block.kind === 'paragraph' && isLabel(block, name)) {
      section ??= Infinity;
      const own = block.lines.findLastIndex((text) => name.test(nameIn(text)));
      rest.push(firstLines(block, own));
      const items = looseItems({ ...block, lines: block.lines.slice(own + 1), line: block.line + own + 1 });
      items.forEach(take);
      indent = items.length > 0 ? 0 : undefined;
    } else if (isInSection && block.kind === 'item') {
      // Details that are indented too little for Markdown still belong to the item above them.
      if (indent !== undefined && block.indent >= indent + 2 && rest.at(-1)?.kind === 'criteria')
        criteria.at(-1)!.text += `\n${textOf([block])}`;
      else {
        indent = block.indent;
        take({ text: itemText(block.blocks), line: block.line });
      }
    } else if (isInSection && block.kind === 'paragraph' && block.lines.some((text) => LOOSE_MARKER.test(text))) {
      const first = block.lines.findIndex((text) => LOOSE_MARKER.test(text));
      if (first > 0) rest.push(firstLines(block, first));
      looseItems(block).forEach(take);
      indent ??= indentOf(block.lines[first]!);
    } else if (
      isInSection &&
      block.kind === 'verbatim' &&
      rest.at(-1)?.kind === 'criteria' &&
      criteria.at(-1)!.text.endsWith(':')
    ) {
      // The code or table that an item announces is part of it, however it is indented.
      criteria.at(-1)!.text += `\n${block.text}`;
    } else {
      const hasItems = rest.at(-1)?.kind === 'criteria';
      const endsLabel = section === Infinity && hasItems && (block.kind === 'rule' || block.kind === 'paragraph');
      const isText = block.kind === 'verbatim' || (block.kind === 'paragraph' && !block.text.endsWith(':'));
      // Below a label, a second label may begin more criteria or something else.
      const isDoubtful = endsLabel
        ? label !== undefined && blocks[at + 1]?.kind === 'item'
        : isText && label === undefined;
      if (isInSection && isDoubtful) passedOver.push(block.line);
      if (endsLabel || (block.kind === 'comment' && /:END\b/.test(block.text) && hasItems)) section = undefined;
      if (block.kind !== 'comment') rest.push(block);
    }
  }
  return { criteria: withoutNumbers(criteria), rest, passedOver };
}

export const withoutCriteria = (blocks: Block[]): Found => ({ criteria: [], rest: [...blocks], passedOver: [] });

/** A list under a heading such as "Acceptance criteria" comes first, and then sections that are each a scenario. */
export function findCriteria(blocks: Block[]): Found {
  const tries = [ACCEPTANCE, undefined, SECOND_BEST].map((name) => extract(blocks, name));
  return tries.find(({ criteria }) => criteria.length > 0) ?? withoutCriteria(blocks);
}
