import { distance } from 'fastest-levenshtein';
import { oneLine } from '../text.js';

export interface Problem {
  line: number;
  message: string;
}

/** Where a value stands in a file: keys, and positions in lists. */
export type Path = readonly PropertyKey[];

/** What came of reading a file. `value` is there when the file fits its schema, even if a further rule is broken. */
export interface Reading<T> {
  value: T | undefined;
  /** The values under the file's own keys, before any default is filled in. */
  asWritten: unknown;
  errors: Problem[];
  warnings: Problem[];
  /** The line of a value, or of the nearest one around it. */
  lineOf: (path: Path) => number;
}

export function unreadable(errors: Problem[]): Reading<never> {
  return { value: undefined, asWritten: null, errors, warnings: [], lineOf: () => 1 };
}

export function located(file: string, problems: readonly Problem[]): string[] {
  return problems.toSorted((a, b) => a.line - b.line).map(({ line, message }) => `${file}:${line}: ${message}`);
}

export function nameOf(path: Path): string {
  const steps = path.map((step) => (typeof step === 'number' ? ` (item ${step + 1})` : `.${String(step)}`));
  return oneLine(steps.join('').replace(/^\./, '').replaceAll(').', ') '), 100) || 'the file';
}

export const quoted = (text: string): string => `"${oneLine(text, 60)}"`;

/** The known word that `word` is most likely a slip for. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const plain = (text: string): string =>
    text
      .slice(0, 100)
      .toLowerCase()
      .replace(/[\s_-]/g, '');
  const wanted = plain(word);
  const ranked = known
    .map((name) => ({ name, edits: distance(wanted, plain(name)) }))
    .sort((a, b) => a.edits - b.edits);
  const close = ranked.find(({ edits }) => edits <= Math.max(2, wanted.length / 3));
  return (close ?? ranked.find(({ name }) => wanted.length > 2 && plain(name).includes(wanted)))?.name;
}

/** The end of a message about a word that is not one of `known`. */
export function suggest(word: string, known: readonly string[]): string {
  const guess = nearest(word, known);
  return guess === undefined ? `Expected one of: ${known.join(', ')}.` : `Did you mean "${guess}"?`;
}
