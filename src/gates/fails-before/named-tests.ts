// Follows the single tests that covers name, through the reports with and without the change.
import type { Cover } from '../../agents/outputs/schemas.js';
import type { TestedChange } from '../diff/read-change.js';
import { among, testId, withStatus, type TestCase } from '../reports/test-case.js';
import type { TestFile } from '../test-files/declarations.js';
import { declarationsOf, holds } from '../test-files/locate.js';
import { wordsOf } from '../test-files/words.js';
import type { NamedProof } from './criteria.js';
import type { FileResult } from './file-results.js';

/** A tester may give a test's title, its id in the report, or the forms that runners take on their command lines. */
function isNamed(name: string, file: TestFile, test: TestCase): boolean {
  const groups = test.group.split(' > ').filter(Boolean);
  const titles = declarationsOf(file, test).flatMap(({ title, displayName }) => [title, displayName]);
  const paths = [test.name, ...titles].flatMap((title) =>
    [...groups.keys(), groups.length].map((from) => [...groups.slice(from), title]),
  );
  const forms = paths.flatMap((path) => [' > ', ' ', '::', '.'].map((mark) => path.join(mark)));
  const bare = name.startsWith(file.path) ? name.slice(file.path.length).replace(/^( > |::)/, '') : name;
  return name === testId(test) || forms.includes(bare);
}

/** Whether the test passed on the base, and the change has left its code as it was. */
export function isOldTest({ facts, files }: TestedChange, file: TestFile, test: TestCase): boolean {
  if (among([test], withStatus(facts.tests, 'passed')).length === 0) return false;
  const old = files.before.find(({ path }) => path === file.path);
  const codeIn = (version: TestFile): string =>
    JSON.stringify(declarationsOf(version, test).map(({ body, literals }) => [body.replace(/\s/g, ''), literals]));
  return !old || (old.isParsed && codeIn(old) === codeIn(file));
}

/** The file's tests in the candidate's report. One whose name is computed may be any file's. */
export const testsIn = ({ suite, files }: TestedChange, file: TestFile): TestCase[] =>
  (suite.trial.tests ?? []).filter(
    (test) => holds(file, test) || (!test.file && !files.after.some((other) => holds(other, test)) && !file.isParsed),
  );

/** Whether the test failed only because it calls a name that the change adds. It would fail so with no assertion at all. */
function lacksNewName({ edits }: TestedChange, file: TestFile, test: TestCase, message = ''): boolean {
  const [, called, attribute] =
    /([\w$]+)\)? is not a (?:function|constructor)|no attribute '(\w+)'/.exec(message) ?? [];
  const name = called ?? attribute;
  if (name === undefined) return false;
  const hasName = (code: string): boolean => wordsOf(code).includes(name);
  return (
    declarationsOf(file, test).some(({ body }) => hasName(body)) &&
    edits.some(({ role, before, after }) => role === 'source' && hasName(after) && !hasName(before))
  );
}

export function resultBefore(
  change: TestedChange,
  file: TestFile,
  test: TestCase,
  found?: FileResult,
): NamedProof['before'] {
  if (found?.result === 'passed') return 'passed';
  const [earlier] = among(found?.report ?? [], [test]);
  if (earlier?.status === 'failed' && lacksNewName(change, file, test, earlier.message)) return 'did not load';
  if (earlier?.status === 'failed' || earlier?.status === 'passed') return earlier.status;
  // A file that does not load takes its old tests with it, and that says nothing about them.
  if (isOldTest(change, file, test)) return 'passed';
  return found ? 'did not load' : 'not run';
}

/** One entry for each name that a report of the candidate lists in the cover's files. */
export function followNamedTests(
  change: TestedChange,
  { criterion, files = [], tests: names = [] }: Cover,
  tried: { file?: TestFile; result?: FileResult }[],
): NamedProof[] {
  const cited = tried.flatMap(({ file, result }) => (file && files.includes(file.path) ? [{ file, result }] : []));
  return names.flatMap((name) =>
    cited.flatMap(({ file, result }): NamedProof[] => {
      const inFile = testsIn(change, file).filter((test) => isNamed(name, file, test));
      // A name that a loop makes is in no declaration, and a report may not give its file.
      const loose = (change.suite.trial.tests ?? []).filter(
        (test) => !test.file && test.name === name && declarationsOf(file, test, true).length > 0,
      );
      const cases = inFile.length > 0 ? inFile : loose;
      // Without a report of the run that failed, nothing tells this test from the file's others.
      if (cases.length === 0 || (result?.result === 'failed' && !result.report)) return [];
      const passing = withStatus(cases, 'passed');
      const results = passing.map((test) => resultBefore(change, file, test, result));
      const before = (['failed', 'did not load', 'not run'] as const).find((one) => results.includes(one));
      const after = passing.length > 0 ? 'passed' : withStatus(cases, 'failed').length > 0 ? 'failed' : 'not run';
      return [
        {
          criterion,
          file: file.path,
          test: name,
          cases: passing,
          before: before ?? (passing.length > 0 ? 'passed' : 'not run'),
          after,
        },
      ];
    }),
  );
}
