import { isScalar, parseDocument } from 'yaml';
import { BULLET, commentStart, indentOf, isContent, keyOf } from './lines.js';
import { quoted, type Problem } from './problem.js';
import { isListOfTexts, isProse, keepsComments, takes, type Shape } from './shape.js';

/** A file that is being rewritten, line by line, into valid YAML. */
export interface Draft {
  lines: string[];
  /** Every name that follows a `*`. */
  aliases: Set<string>;
  hasAnchors: boolean;
  /** Rows of text blocks, where a tab past the margin is content. */
  freeRows: Set<number>;
  errors: Problem[];
  warnings: Problem[];
}

/** A value: it starts at `row` and `column`, and stops before row `end`. */
export interface ValuePosition {
  row: number;
  column: number;
  end: number;
  /** The column of the key or dash that it belongs to. */
  owner: number;
  shape: Shape;
  /** The keys known to the mappings around it. */
  keys: string[];
  depth: number;
}

/** YAML takes a block's margin from its first line. Where a later line starts further left, this states the margin. */
export function normalizeBlock({ lines, freeRows }: Draft, { row, column, end, owner }: ValuePosition): void {
  const body = lines.slice(row + 1, end);
  const first = indentOf(body.find((line) => line.trim() !== '') ?? '');
  const margin = body.filter(isContent).reduce((least, line) => Math.min(least, indentOf(line)), first);
  if (margin <= owner) return;
  body.forEach((_, at) => freeRows.add(row + 1 + at));
  const head = lines[row] ?? '';
  if (margin < first && margin - owner <= 9 && !/^.[+-]?\d/.test(head.slice(column)))
    lines[row] = `${head.slice(0, column + 1)}${margin - owner}${head.slice(column + 1)}`;
}

/** Rewrites a value, with the lines that continue it, as one quoted string on its first line. */
export function quoteText(draft: Draft, spot: ValuePosition, startsLine: boolean): void {
  const { lines } = draft;
  const head = lines[spot.row] ?? '';
  const outdented = lines.slice(spot.row + 1, spot.end).findIndex((l) => isContent(l) && indentOf(l) <= spot.owner);
  const end = outdented < 0 ? spot.end : spot.row + 1 + outdented;
  if (startsLine && spot.column <= spot.owner) return;
  const parts = [head.slice(spot.column), ...lines.slice(spot.row + 1, end)];
  if (isQuotedYaml(parts.join('\n'))) return;

  let text = '';
  let gap = '';
  parts.forEach((raw, at) => {
    const part = raw.trim();
    const line = spot.row + at + 1;
    if (part === '') gap += '\n';
    else if (at > 0 && part.startsWith('#')) {
      if (isProse(spot.shape) && indentOf(raw) > spot.owner && /^#\w/.test(part)) noteComment(draft, line, part);
    } else {
      if (at > 0) checkContinuation(draft, spot, line, part);
      const drop = isProse(spot.shape) ? withoutAlignedComment : withoutComment;
      text += (at > 0 ? gap || ' ' : '') + (keepsComments(spot.shape) ? part : drop(draft, line, part));
      gap = '';
    }
  });
  if (/^["']/.test(text) && !text.includes(text.charAt(0), 1) && !isProse(spot.shape))
    draft.errors.push({ line: spot.row + 1, message: `The opening ${text.charAt(0)} is never closed.` });

  // One bare word stays as it is, so that null, numbers and booleans keep their meaning.
  const unquoted = /^"([^"]*)"$|^'([^']*)'$/.exec(text);
  const yaml = /^(~|-?[\w.]+)$/.test(text) ? text : JSON.stringify(unquoted?.[1] ?? unquoted?.[2] ?? text);
  lines[spot.row] = head.slice(0, spot.column) + yaml;
  lines.fill('', spot.row + 1, end);
}

function isQuotedYaml(text: string): boolean {
  if (!/^["']/.test(text)) return false;
  const { errors, contents } = parseDocument(text, { prettyErrors: false });
  // What follows `"ok" #12 is shown` is no comment.
  return errors.length === 0 && isScalar(contents) && !/^[ \t]*#\w/.test(text.slice(contents.range[1]));
}

function withoutComment(draft: Draft, line: number, part: string): string {
  const start = commentStart(part);
  if (start < 0) return part;
  if (/^#\S/.test(part.slice(start))) noteComment(draft, line, part.slice(start));
  return part.slice(0, start).trimEnd();
}

/**
 * In a sentence, `Closes #12` and a `#` in quotes or backticks are text. One that is set off by a tab or two spaces is a
 * comment. After a single space it could be either, so it is kept, with a warning.
 */
function withoutAlignedComment({ warnings }: Draft, line: number, part: string): string {
  for (const { 1: gap, index } of part.matchAll(/`[^`]*`|"[^"]*"|(?<!\w)'[^']*'(?!\w)|(?<![ \t])([ \t]+)#+(?=\s|$)/g)) {
    if (gap === undefined) continue;
    if (gap !== ' ') return part.slice(0, index);
    const message = 'The "#" and what follows are read as part of the text. Put two spaces before a comment.';
    if (warnings.at(-1)?.line !== line) warnings.push({ line, message });
  }
  return part;
}

function noteComment({ warnings }: Draft, line: number, comment: string): void {
  warnings.push({ line, message: `${quoted(comment)} is read as a comment. Quote the whole value to keep it.` });
}

/** A key or an item that is indented too far would otherwise vanish into the value above it. */
function checkContinuation(draft: Draft, { shape, keys }: ValuePosition, line: number, part: string): void {
  const key = keyOf(part);
  const isKnownKey = key !== undefined && keys.includes(key.name);
  // Within an item, a wrapped line may well start with a long dash or a plus.
  const isItem = BULLET.test(part) && (isListOfTexts(shape) || !/^[+–—−]/.test(part));
  const message = `${quoted(part)} is indented under the value above, so it`;
  if (isProse(shape) && !takes(shape, 'array') && !(isKnownKey && key.length === part.length)) {
    if (isKnownKey || isItem) draft.warnings.push({ line, message: `${message} is read as more of that text.` });
  } else if (key || isItem) {
    draft.errors.push({ line, message: `${message} would be read as more of it. Line it up with its neighbours.` });
  }
}
