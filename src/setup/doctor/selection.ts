import { rolesOf } from '../../gates/diff/edits.js';
import { withStatus } from '../../gates/reports/test-case.js';
import { passesExcept, describeTrial, type Trial } from '../../gates/trials/trial.js';
import { tryFile } from '../../gates/trials/run-trial.js';
import type { BaseFacts, GateContext } from '../../gates/context.js';
import { CODE, likelyTestFile } from '../../project/init/layout.js';

const MOST_FILES = 3;

export interface TriedSelection {
  works: boolean;
  message: string;
  trial: Trial;
}

async function testFiles({ config, workspace }: GateContext, { base, tests }: BaseFacts): Promise<string[]> {
  const roleOf = rolesOf(config);
  const isTest = (file: string): boolean => CODE.test(file) && !file.startsWith('../') && roleOf(file) === 'tests';
  const all = (await workspace.listFiles(base)).filter(isTest);
  const reported = new Set(withStatus(tests, 'passed').map(({ file }) => file));
  return all.some((file) => reported.has(file)) ? all.filter((file) => reported.has(file)) : all;
}

/**
 * Tries `test_selection_command` on a few test files, since any one may be a helper or need a browser. Returns
 * undefined if there is no command or no file.
 */
export async function trySelection(context: GateContext, facts: BaseFacts): Promise<TriedSelection | undefined> {
  if (!context.config.test_selection_command) return undefined;
  let files = await testFiles(context, facts);
  let firstFailure: TriedSelection | undefined;
  for (let count = 0; count < MOST_FILES; count++) {
    const file = likelyTestFile(files);
    if (!file) break;
    const options = { label: `selection-${count}`, commit: facts.base, note: `Running ${file} alone` };
    const trial = await tryFile(context, file, options);
    const ranNone = trial.tests?.every(({ status }) => status === 'skipped');
    if (passesExcept(trial, facts.failing) && !ranNone)
      return {
        works: true,
        message: `test_selection_command can run a single test file: ${file} passes alone.`,
        trial,
      };
    const subject = `For ${file}, test_selection_command`;
    const message = trial.passed ? `${subject} ran no test.` : describeTrial(subject, trial);
    firstFailure ??= { works: false, message, trial };
    if (trial.fault === 'timeout') break;
    files = files.filter((other) => other !== file);
  }
  return firstFailure;
}
