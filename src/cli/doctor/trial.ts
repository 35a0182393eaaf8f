import { chmod, constants, copyFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fillMessage } from '../../core/commit-message.js';
import type { Check } from '../../core/doctor.js';
import { UNLOADABLE } from '../../core/gates/canary.js';
import { bounded } from '../../core/gates/evidence.js';
import { withStatus } from '../../core/gates/tests.js';
import { evidenceOf, sentenceOn } from '../../core/gates/trial.js';
import { CODE, likelyTestFile } from '../../core/init/layout.js';
import { pathMatcher } from '../../core/paths.js';
import { runBaseline } from '../../gates/index.js';
import { tryFile, trySuite } from '../../gates/trial.js';
import type { Lab } from '../../gates/types.js';
import { inTemporaryLab } from './lab.js';
import { type Trying, findSandboxNeeds, outputOf } from './sandbox-needs.js';

const MOST_BROKEN = 2000;
const BARE = 'A clean clone has only what is committed: provide the rest with setup_command, copy_files or env.';

async function baseline(lab: Lab, base: string): Promise<Check> {
  const commitMessage = fillMessage(lab.config, { id: 'story-001', title: 'Try the config', type: 'feat' });
  const { status, summary: message, evidence, log } = await runBaseline(lab, base, { allowRed: false, commitMessage });
  if (status === 'green')
    return { name: 'baseline', status: evidence.length > 0 ? 'warning' : 'ok', message, evidence };
  const next =
    status === 'red' ? `If it fails in your checkout too, mend it or take it out of the config. ${BARE}` : BARE;
  return { name: 'baseline', status: 'broken', message, evidence, log, next };
}

async function selection(lab: Lab, commit: string, tests: string[]): Promise<Check[]> {
  const name = 'selection';
  const file = likelyTestFile(tests);
  if (!lab.config.test_selection_command || !file) return [];
  const trial = await tryFile(lab, file, { label: name, commit, note: `Running ${file} alone` });
  const ranNone = trial.tests !== undefined && withStatus(trial.tests, 'passed').length === 0;
  if (trial.passed && !ranNone) return [{ name, status: 'ok', message: `${file} passes alone.` }];
  const subject = `For ${file}, test_selection_command`;
  const message = trial.passed ? `${subject} ran no test.` : sentenceOn(subject, trial);
  const next = 'Mend it or remove it. The whole suite is run in its place.';
  return [{ name, status: 'warning', message, evidence: bounded(evidenceOf(trial)), log: trial.log, next }];
}

/** The control: a suite that passes on ruined source tests some other copy of it, or cannot fail. */
async function control(lab: Lab, base: string, source: string[]): Promise<Check[]> {
  if (source.length === 0 || source.length > MOST_BROKEN) return [];
  const name = 'control';
  const tree = await lab.workspace.withFiles(base, Object.fromEntries(source.map((file) => [file, UNLOADABLE])));
  const commit = await lab.workspace.commitTree(tree, base, 'Control');
  const trial = await trySuite(lab, { label: name, commit, note: 'Checking that the suite fails on broken source' });
  if (!trial.passed) return [{ name, status: 'ok', message: 'The suite fails when the source is broken.' }];
  const next =
    'If the tests load the project from elsewhere, as an editable install of your checkout does, have setup_command give each tree an environment of its own.';
  return [{ name, status: 'warning', message: 'The suite still passes when every source file is broken.', next }];
}

/** Tries the config on `base`, as a run would before its first turn. */
async function tryConfig(lab: Lab, base: string): Promise<Check[]> {
  const { config, workspace } = lab;
  await workspace.ensure(base);
  const checks = [await baseline(lab, base)];
  if (checks[0]?.status !== 'broken') {
    const code = (await workspace.listFiles(base)).filter((file) => CODE.test(file) && !file.startsWith('../'));
    const [isTest, isSource] = [pathMatcher(config.tests_dir), pathMatcher(config.source_dirs)];
    const tests = code.filter(isTest);
    if (tests.length === 0 && config.inline_tests.length === 0) {
      const next = 'Name the folders or globs of the tests in tests_dir: the tester may write nowhere else.';
      checks.push({ name: 'tests', status: 'warning', message: 'tests_dir matches no test file.', next });
    }
    checks.push(...(await selection(lab, base, tests)));
    checks.push(
      ...(await control(
        lab,
        base,
        code.filter((file) => isSource(file) && !isTest(file)),
      )),
    );
  }
  return Promise.all(checks.map((check) => withLogKept(lab, check)));
}

/** The lab is about to be removed, so a log is copied to the temporary folder. */
async function withLogKept({ runDir }: Lab, check: Check): Promise<Check> {
  if (!check.log) return check;
  const log = join(tmpdir(), `storyrun-${basename(runDir)}-${check.name}.log`);
  await chmod(check.log, 0o600);
  await copyFile(check.log, log, constants.COPYFILE_EXCL);
  return { ...check, log };
}

/** Tries the config in a temporary clone. Where only the sandbox makes the base fail, the check says what to open. */
export async function tryProject(trying: Trying, base: string): Promise<Check[]> {
  const checks = await inTemporaryLab(trying, (lab) => tryConfig(lab, base));
  const [first] = checks;
  if (first?.status !== 'broken') return checks;
  const needs = await findSandboxNeeds(trying, await outputOf(first), async (lab) => {
    await lab.workspace.ensure(base);
    const check = await baseline(lab, base);
    return { passed: check.status !== 'broken', output: await outputOf(check) };
  });
  if (!needs) return checks;
  return [{ ...first, next: `${needs.message} It passes with this in .harness/config.yaml:`, paste: needs.lines }];
}
