import { groupBy } from '../../platform/lists.js';
import { oneLine, plural } from '../../platform/text.js';
import { hunksOf, type Edit } from '../diff/edits.js';
import type { ChangedExpectation } from '../proof.js';
import { among, except, testId, withStatus, type TestCase } from '../reports/test-case.js';
import type { TestFile } from '../test-files/declarations.js';
import { holds } from '../test-files/locate.js';
import { ASSERTION } from '../test-files/words.js';

/** What the base's tests did on the new code. */
export interface Breakage {
  failed: TestCase[];
  /** Files that did not load, with what the report says of it. */
  unloaded: Map<string, string>;
  /** Tests that did not run, although their file is not known to be at fault. */
  unreached: TestCase[];
}

/** `expected` are the base's tests that have to pass; `files` are the base's versions of the changed ones. */
export function breakageOf(expected: TestCase[], report: TestCase[], files: TestFile[]): Breakage {
  const failures = withStatus(report, 'failed');
  const failed = among(
    failures.filter((test) => !test.unloaded),
    except(expected, withStatus(report, 'passed')),
  );
  const missing = except(except(expected, withStatus(report, 'passed')), failed);
  const unloaded = new Map<string, string>();
  for (const test of failures.filter((failure) => failure.unloaded)) {
    const path = files.find((file) => holds(file, test))?.path ?? test.file ?? test.name;
    if (!unloaded.has(path)) unloaded.set(path, test.message ?? '');
  }
  // jest-junit leaves a file that does not load out of the report.
  for (const file of unloaded.size === 0 ? files : []) {
    const own = expected.filter((test) => holds(file, test));
    if (own.length > 0 && except(own, report).length === own.length) unloaded.set(file.path, '');
  }
  const inUnloaded = (test: TestCase): boolean =>
    unloaded.has(test.file ?? '') || files.some((file) => unloaded.has(file.path) && holds(file, test));
  return { failed, unloaded, unreached: missing.filter((test) => !inUnloaded(test)) };
}

const MAX_LISTED = 40;

/** `cause`, such as a changed fixture, is given as the file of a test that is in none of `files`. */
export function expectationsOf(
  { failed, unloaded, unreached }: Breakage,
  files: TestFile[],
  cause: string,
): ChangedExpectation[] {
  const of = (test: TestCase, detail: string): ChangedExpectation => {
    const file = test.file ?? files.find((one) => holds(one, test))?.path;
    return { id: oneLine(testId({ ...test, file }), 300), file: file ?? cause, detail };
  };
  const all = [
    ...[...unloaded].map(([file, why]) => {
      const detail = `The base's version no longer loads${why && why !== 'test failed' ? `: ${why}` : '.'}`;
      return { id: file, file, detail };
    }),
    ...failed.map((test) => of(test, test.message || "The base's version fails on the new code.")),
    ...unreached.map((test) => of(test, "The base's version no longer runs on the new code.")),
  ];
  const distinct = [...groupBy(all, ({ id }) => id).values()].map(([first]) => first!);
  if (distinct.length <= MAX_LISTED) return distinct;
  // There are too many for the verifier to answer one by one, so they are grouped by file.
  return [...groupBy(distinct, ({ file }) => file)].map(([file, list]) => {
    return { id: file, file, detail: `${plural(list.length, 'test')}, such as ${list[0]!.id}: ${list[0]!.detail}` };
  });
}

/** The base's inline tests cannot run on the new code, so each assertion that the change rewrites or drops counts. */
export function inlineExpectations(
  edits: Edit[],
  isWaived: (path: string, line: string) => boolean,
): ChangedExpectation[] {
  const bare = (text: string): string => text.replace(/[\s,;]+/g, '');
  const everything = bare(edits.map(({ after }) => after).join('\n'));
  return edits
    .filter(({ role }) => role === 'inline')
    .flatMap((edit) => {
      const asserts = (line: string): boolean => ASSERTION.test(line.replace(/\.expect\(|\/\/.*/g, ''));
      const lines = hunksOf(edit)
        .flatMap(({ removed }) => removed)
        .filter((line) => asserts(line) && !everything.includes(bare(line)) && !isWaived(edit.path, line));
      const detail = `${plural(lines.length, 'inline assertion')} changed or went: ${oneLine(lines.join(' '), 240)}`;
      return lines.length > 0 ? [{ id: edit.path, file: edit.path, detail }] : [];
    });
}
