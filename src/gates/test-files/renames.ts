// A name says little about what a test checks, so a rename is recognised by the test's body, above all by its inputs
// and results.
import { groupBy } from '../../platform/lists.js';
import type { TestCase } from '../reports/test-case.js';
import { isCode } from '../syntax/languages.js';
import type { Declaration, TestFile } from './declarations.js';
import { declarationsOf, isComputed } from './locate.js';
import { wordsOf } from './words.js';

/** The changed test files, as the base and the candidate have them. */
export interface TestFiles {
  before: TestFile[];
  after: TestFile[];
}

export interface Rename {
  from: TestCase;
  to: TestCase;
  /** Some of its values changed with the name. */
  altered: boolean;
  /** Neither test's body could be read, so nothing shows that they are the same. */
  isGuess?: boolean;
}

interface LocatedTest {
  test: TestCase;
  file?: TestFile;
  declaration?: Declaration;
}

/**
 * Finds a test's declaration in `files`. If several have its name, one that `others` does not also hold is preferred.
 */
export function locateTest(test: TestCase, files: TestFile[], others: TestFile[]): LocatedTest {
  const find = (loosely: boolean): Required<LocatedTest>[] =>
    files.flatMap((file) => declarationsOf(file, test, loosely).map((declaration) => ({ test, file, declaration })));
  const strictly = find(false);
  const found = strictly.length > 0 ? strictly : find(true);
  const isOnBothSides = ({ file, declaration: { title, body } }: Required<LocatedTest>): boolean =>
    others.some(
      ({ path, tests }) => path === file.path && tests.some((one) => one.title === title && one.body === body),
    );
  return found.find((one) => !isOnBothSides(one)) ?? found[0] ?? { test };
}

function share(wanted: string[], present: string[]): number {
  const [distinct, have] = [new Set(wanted), new Set(present)];
  return distinct.size === 0 ? 1 : [...distinct].filter((item) => have.has(item)).length / distinct.size;
}

const nameWords = ({ name }: TestCase): string[] =>
  name
    .replace(/([a-z])([A-Z])/g, '$1 $2')
    .toLowerCase()
    .match(/[\p{L}\d]+/gu) ?? [];

/** pytest names a row by its values, so `adds[1-2]` becomes `adds[1-2-3]` when its table gains a column. */
function hasGainedColumn(old: TestCase, fresh: TestCase): boolean {
  const [, start, row] = /^([^[]+\[)(.+)\]$/s.exec(old.name) ?? [];
  if (!start || old.file !== fresh.file || old.group !== fresh.group || !fresh.name.startsWith(start)) return false;
  return fresh.name.startsWith(`${start}${row}-`) || fresh.name.endsWith(`-${row}]`);
}

/** Scores a pair: 2 or more for the same test, 1 or more for the same test with other values, and otherwise 0. */
function likeness(old: LocatedTest, fresh: LocatedTest, inFreshTests: string[], isUnparsed: boolean): number {
  const names = Math.min(
    share(nameWords(old.test), nameWords(fresh.test)),
    share(nameWords(fresh.test), nameWords(old.test)),
  );
  const [was, is] = [old.declaration, fresh.declaration];
  if (!was && !is) return (isUnparsed || names >= 0.5) && old.test.file === fresh.test.file ? 2 + names : 0;
  if (!was || !is || !fresh.file) return 0;

  const words = share(wordsOf(was.body), wordsOf(is.body));
  const own = share(was.literals, isComputed(is) ? [...is.literals, ...fresh.file.sharedLiterals] : is.literals);
  const closeness = (2 * own + words + names) / 5;
  if (hasGainedColumn(old.test, fresh.test)) return 2 + closeness;
  if (was.literals.length === 0) return words >= 0.9 ? 2 + closeness : words >= 0.7 ? 1 + closeness : 0;
  // A test may have been split, or its values moved to a table or a constant.
  const kept = share(was.literals, [...inFreshTests, ...fresh.file.sharedLiterals]);
  if (kept === 1 && words >= 0.3 && (own > 0 || is.literals.length === 0)) return 2 + closeness;
  return own >= 0.5 && words >= 0.6 ? 1 + closeness : 0;
}

const MAX_PAIRS = 250_000;

/** Pairs the tests that are gone with those that are new, one to one and best first. */
export function matchRenames(gone: TestCase[], fresh: TestCase[], files: TestFiles): Rename[] {
  if (gone.length === 0 || gone.length * fresh.length > MAX_PAIRS) return matchSameBodies(gone, fresh, files);
  const olds = gone.map((test) => locateTest(test, files.before, files.after));
  const news = fresh.map((test) => locateTest(test, files.after, files.before));
  const inFreshTests = [...new Set(news.flatMap(({ declaration }) => declaration?.literals ?? []))];
  const isUnparsed = files.after.some(({ path, isParsed }) => isCode(path) && !isParsed);
  const pairs = olds
    .flatMap((old) => news.map((one) => ({ old, one, score: likeness(old, one, inFreshTests, isUnparsed) })))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score);
  const taken = new Set<LocatedTest>();
  return pairs.flatMap(({ old, one, score }) => {
    if (taken.has(old) || taken.has(one)) return [];
    taken.add(old).add(one);
    return [{ from: old.test, to: one.test, altered: score < 2, ...(!old.declaration && { isGuess: true }) }];
  });
}

/**
 * Pairs only tests with identical bodies. This is quick enough for very many renames, as when a group around them all
 * is renamed.
 */
function matchSameBodies(gone: TestCase[], fresh: TestCase[], { before, after }: TestFiles): Rename[] {
  if (gone.length === 0) return [];
  const keyed = (tests: TestCase[], files: TestFile[]): { test: TestCase; key: string }[] =>
    tests.flatMap((test) => {
      const { declaration } = locateTest(test, files, []);
      return declaration ? [{ test, key: JSON.stringify([wordsOf(declaration.body), declaration.literals]) }] : [];
    });
  const waiting = groupBy(keyed(fresh, after), ({ key }) => key);
  return keyed(gone, before).flatMap(({ test, key }) => {
    const to = waiting.get(key)?.pop()?.test;
    return to ? [{ from: test, to, altered: false }] : [];
  });
}
