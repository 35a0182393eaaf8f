// Tells the faults that break only what a change adds. A test that catches another may be a test of old behaviour.
import { hunksOf, type Edit, type Hunk } from '../diff/edits.js';
import { lineOf, type Node } from '../syntax/parse.js';
import { wordsOf } from '../test-files/words.js';
import { isFunction, nameOf, type Fault, type Place } from './faults.js';

/** Shorter lines, such as `return null;`, are written anew as often as they are moved. */
const MIN_WORDS = 3;

const keyOf = (line: string): string => line.replace(/\b(return|const|let|var)\b|[\s;]/g, '');

/** The lines that a change takes out. Where it adds one of them again, old code has moved. */
export const movedLines = (edits: Pick<Edit, 'before' | 'after'>[]): Set<string> =>
  new Set(
    edits
      .flatMap(hunksOf)
      .flatMap(({ removed }) => removed.filter((line) => wordsOf(line).length >= MIN_WORDS))
      .map(keyOf),
  );

export function newCodeRule(
  before: string,
  hunks: Hunk[],
  moved: Set<string>,
): (place: Place, fault: Fault) => boolean {
  const oldWords = new Set(wordsOf(before));
  const added = new Set(hunks.flatMap(({ line, added }) => added.map((_, at) => line + at)));
  const insertions = hunks.filter(({ removed }) => removed.join('').trim() === '');
  const isInserted = (node: Node): boolean =>
    insertions.some(({ line, added }) => line <= lineOf(node) && lineOf(node) < line + added.length);
  const hasNewName = (func: Node): boolean => {
    const name = nameOf(func);
    return name !== undefined && !oldWords.has(name.text);
  };
  // A diff may show moved lines as unchanged, under a new heading.
  const holdsOldCode = (node: Node): boolean =>
    node.text
      .split('\n')
      .some(
        (line, at) => moved.has(keyOf(line)) || (!added.has(lineOf(node) + at) && wordsOf(line).length >= MIN_WORDS),
      );

  return ({ node, ancestors }, { kind, subject, to }) => {
    const functions = [node, ...ancestors].filter(isFunction);
    const outermost = functions.at(-1) ?? subject;
    const fresh = [...functions.filter(hasNewName), ...(isInserted(outermost) ? [outermost] : [])];
    if (!fresh.every(holdsOldCode)) return true;
    // Among old code, only leaving out a new step is sure to keep the old behaviour whole.
    const isNewStep = (fresh.length > 0 || isInserted(subject)) && !holdsOldCode(subject);
    return isNewStep && (kind === 'statement' || (kind === 'branch' && to === 'false'));
  };
}
