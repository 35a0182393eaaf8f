import { chmod, constants, copyFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import type { BaseFacts, GateContext } from '../../gates/context.js';
import { bounded } from '../../gates/evidence.js';
import type { Baseline } from '../../gates/proof.js';
import { UNLOADABLE } from '../../gates/test-files/canary.js';
import { trySuite } from '../../gates/trials/run-trial.js';
import { evidenceOf } from '../../gates/trials/trial.js';
import { pathMatcher } from '../../platform/files/patterns.js';
import { plural } from '../../platform/text.js';
import { CODE } from '../../project/init/layout.js';
import type { Stage } from '../../project/pipelines/schema.js';
import { serverAdvice, tryServers } from '../../turns/mcp-servers.js';
import { tryBase } from './base.js';
import type { Check } from './checks.js';
import { diagnoseSandbox, outputOf } from './sandbox-fix.js';
import { trySelection } from './selection.js';
import { inTemporaryClone, type TrialSetup } from './temporary-clone.js';

const MOST_BROKEN = 2000;
const CLEAN_CLONE_HINT =
  'A clean clone has only what is committed: provide the rest with setup_command, copy_files or env.';

function baselineCheck({ status, summary, evidence, log }: Baseline): Check {
  const message = status === 'green' ? `${summary} Each change is compared with this result.` : summary;
  if (status === 'green')
    return { name: 'baseline', status: evidence.length > 0 ? 'warning' : 'ok', message, evidence };
  const next =
    status === 'red'
      ? `If it fails in your checkout too, fix it or take it out of the config. ${CLEAN_CLONE_HINT}`
      : CLEAN_CLONE_HINT;
  return { name: 'baseline', status: 'broken', message, evidence, log, next };
}

async function selection(context: GateContext, facts: BaseFacts): Promise<Check[]> {
  const name = 'selection';
  const tried = await trySelection(context, facts);
  if (!tried) return [];
  const { works, message, trial } = tried;
  if (works) return [{ name, status: 'ok', message }];
  const next = 'Fix it or remove it. The whole suite is run in its place.';
  return [{ name, status: 'warning', message, evidence: bounded(evidenceOf(trial)), log: trial.log, next }];
}

/** A control experiment: a suite that passes on broken source either tests some other copy of it or cannot fail. */
async function control(context: GateContext, base: string, source: string[]): Promise<Check[]> {
  if (source.length === 0 || source.length > MOST_BROKEN) return [];
  const name = 'control';
  const tree = await context.workspace.withFiles(base, Object.fromEntries(source.map((file) => [file, UNLOADABLE])));
  const commit = await context.workspace.commitTree(tree, base, 'Control');
  const trial = await trySuite(context, {
    label: name,
    commit,
    note: 'Breaking the source in the clone, to check that the suite notices',
  });
  if (!trial.passed)
    return [
      { name, status: 'ok', message: 'With the source broken on purpose in a clone, the suite fails, as it should.' },
    ];
  const next =
    'If the tests load the project from elsewhere, as an editable install of your checkout does, have setup_command give each tree an environment of its own.';
  return [
    {
      name,
      status: 'warning',
      message: 'With every source file broken on purpose in a clone, the suite still passes.',
      next,
    },
  ];
}

async function servers(context: GateContext, stages: Stage[]): Promise<Check[]> {
  const { config } = context;
  const tried = await tryServers(context, 'clone', stages);
  return Object.keys(config.mcp_servers ?? {}).flatMap((name): Check | [] => {
    const { tools, problem, evidence } = tried.find((one) => one.name === name) ?? {};
    if (problem) return { name: 'mcp', status: 'broken', message: problem, evidence, next: serverAdvice(config) };
    if (tools !== undefined)
      return { name: 'mcp', status: 'ok', message: `${name} starts, and has ${plural(tools, 'tool')}.` };
    if (tried.some((one) => one.problem)) return [];
    const message = `No stage of the default pipeline gets ${name}, so it was not tried. The command driver gets no server.`;
    return { name: 'mcp', status: 'warning', message };
  });
}

/** Tries the config on `base`, as a run would before its first turn. */
async function tryConfig(context: GateContext, base: string, stages: Stage[]): Promise<Check[]> {
  const { config, workspace } = context;
  const { baseline, seen } = await tryBase(context, base);
  const checks = [baselineCheck(baseline)];
  if (seen && baseline.status === 'green') {
    const code = (await workspace.listFiles(base)).filter((file) => CODE.test(file) && !file.startsWith('../'));
    const [isTest, isSource] = [pathMatcher(config.tests_dir), pathMatcher(config.source_dirs)];
    const tests = code.filter(isTest);
    if (tests.length === 0 && config.inline_tests.length === 0) {
      const next = 'Name the folders or globs of the tests in tests_dir: the tester may write nowhere else.';
      checks.push({ name: 'tests', status: 'warning', message: 'tests_dir matches no test file.', next });
    }
    checks.push(...(await servers(context, stages)), ...(await selection(context, seen.facts)));
    checks.push(
      ...(await control(
        context,
        base,
        code.filter((file) => isSource(file) && !isTest(file)),
      )),
    );
  }
  return Promise.all(checks.map((check) => withLogKept(context, check)));
}

/** Copies a check's log to the temporary folder, because the clone that holds it is about to be removed. */
async function withLogKept({ runDir }: GateContext, check: Check): Promise<Check> {
  if (!check.log) return check;
  const log = join(tmpdir(), `storyrun-${basename(runDir)}-${check.name}.log`);
  await chmod(check.log, 0o600);
  await copyFile(check.log, log, constants.COPYFILE_EXCL);
  return { ...check, log };
}

/** Tries the config in a temporary clone. Where only the sandbox makes the base fail, the check says what to open. */
export async function tryProject(trying: TrialSetup, base: string, stages: Stage[]): Promise<Check[]> {
  const checks = await inTemporaryClone(trying, (context) => tryConfig(context, base, stages));
  const [first] = checks;
  if (first?.status !== 'broken') return checks;
  const needs = await diagnoseSandbox(trying, await outputOf(first), async (context) => {
    const { baseline } = await tryBase(context, base);
    return { passed: baseline.status === 'green', output: await outputOf(baseline) };
  });
  if (!needs) return checks;
  return [{ ...first, next: needs.message, paste: needs.lines }];
}
