import { mkdir, rm } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { isDynamicPattern } from 'tinyglobby';
import { listFolder, readTail } from '../../platform/files/files.js';
import { resultOf } from '../../platform/jobs/index.js';
import type { JobSpec } from '../../platform/jobs/job.js';
import type { FinishedJob } from '../../platform/jobs/step.js';
import { plural } from '../../platform/text.js';
import { reportPath } from '../../project/config/schema.js';
import { checkOut, cloneLabel, setUpClone } from '../trees/clone.js';
import { buildInClone, namingFailedBuild, splitBuild, usesNpx, WITHOUT_NPX } from './build-step.js';
import { shellJob, trialOf } from './shell-job.js';
import { findReports, readPrintedReport, readReports } from '../reports/read.js';
import { cachedResult, cacheResult, resultKey } from './result-cache.js';
import { selectionCommand, suiteCommand } from './commands.js';
import { withStatus } from '../reports/test-case.js';
import { missingIn, parseCounters, type Trial } from './trial.js';
import { mayFollow } from '../trees/sandbox.js';
import type { GateContext } from '../context.js';

export interface TrialOptions {
  /** Unique within the step. */
  label: string;
  commit: string;
  /** This is logged when the command starts. */
  note: string;
  /** Runs the command even if a result is cached. */
  afresh?: boolean;
  /** These are cached with the result, if it passes. */
  flaky?: Trial['flaky'];
  timeoutMs?: number;
}

interface FileOptions extends TrialOptions {
  /** Leaves out the build that `test_selection_command` begins with. */
  skipsBuild?: boolean;
  skipsNpx?: boolean;
  /** The clone is to hold what the build makes of this commit. */
  builtFrom?: string;
}

interface TrialSpec extends FileOptions {
  kind: 'suite' | 'selection' | 'check' | 'census';
  command: string;
}

export const trySuite = (context: GateContext, options: TrialOptions): Promise<Trial> =>
  runTrial(context, { ...options, kind: 'suite', command: suiteCommand(context.config) });

export function tryFile(context: GateContext, file: string, options: FileOptions): Promise<Trial> {
  const whole = context.config.test_selection_command!;
  const template = (options.skipsBuild && splitBuild(whole)?.test) || whole;
  return runTrial(context, { ...options, kind: 'selection', command: selectionCommand(template, file) });
}

export const tryCheck = (context: GateContext, command: string, options: TrialOptions): Promise<Trial> =>
  runTrial(context, { ...options, kind: 'check', command });

export const tryCensus = (context: GateContext, command: string, options: TrialOptions): Promise<Trial> =>
  runTrial(context, { ...options, kind: 'census', command });

const runTrial = async (context: GateContext, spec: TrialSpec): Promise<Trial> =>
  renamed(context, await recordedTrial(context, spec));

export const renamed = ({ rename }: Pick<GateContext, 'rename'>, trial: Trial): Trial =>
  rename && trial.tests ? { ...trial, tests: rename(trial.tests) } : trial;

/**
 * Runs one command on one commit in the clean clone. Every choice is recorded, so a step that is entered again takes
 * the same path.
 */
function recordedTrial(context: GateContext, spec: TrialSpec): Promise<Trial> {
  const { step } = context;
  return step.once(spec.label, async () => {
    const label = await cloneLabel(context, spec.label);
    const what = [spec.kind, spec.command, context.config.test_report];
    const key =
      spec.kind !== 'selection' && (await step.once(`${label}.key`, () => resultKey(context, spec.commit, what)));
    const shared = async (when: string): Promise<Trial | null> =>
      key && !spec.afresh ? step.once(`${label}.${when}`, () => cachedResult(context, key)) : null;

    const known = await shared('shared');
    if (known) return known;
    const setup = await setUpClone(context, label, spec.commit);
    if (!setup.passed) return setup;
    const build = spec.builtFrom ? await buildInClone(context, label, spec.builtFrom) : undefined;
    if (build && !build.passed) return build;

    const run = async (): Promise<Trial> => {
      const job = await start(context, label, spec);
      const trial = { ...(await read(context, spec, job)), flaky: spec.flaky };
      if (!trial.passed) trial.lacks = missingIn(await readTail(job.stdoutFile, 200_000));
      if (spec.kind === 'suite' && splitBuild(context.config.test_selection_command))
        trial.hasCleanBuild = !(await context.workspace.isCloneEdited());
      if (key && trial.fault !== 'timeout') await cacheResult(context, key, trial);
      // Another trial of the same file may have to build, so the time includes a build that this one was spared.
      return { ...trial, ms: trial.ms + setup.ms + (build?.ms ?? 0) };
    };
    if (spec.kind !== 'suite' || (await hasEnded(context, label))) return run();
    // Another run may have tested this tree while this one waited.
    return context.withSuiteSlot(async () => (await shared('shared-meanwhile')) ?? run());
  });
}

/** Whether the job ran to its own end before the step was entered again. */
async function hasEnded({ step }: Pick<GateContext, 'step'>, label: string): Promise<boolean> {
  const jobs = (await listFolder(step.dir)).filter((name) => name.replace(/\.\d+\.job$/, '/') === `${label}/`);
  const results = await Promise.all(jobs.map((name) => resultOf(join(step.dir, name))));
  return results.some((result) => result?.ending === 'timeout' || (result?.ending === 'exited' && !result.signal));
}

function start(context: GateContext, label: string, spec: TrialSpec): Promise<FinishedJob> {
  const timed = spec.kind === 'suite' ? 'suite' : undefined;
  const prepare = async (): Promise<JobSpec> => {
    await context.step.note(spec.note, timed);
    await checkOut(context, spec.commit, { keepsBuild: spec.builtFrom !== undefined });
    if (runsTests(spec)) await clearReports(context);
    const command = runsTests(spec) ? namingFailedBuild(spec.command) : spec.command;
    const job = shellJob(context, 'clone', spec.skipsNpx && usesNpx(command) ? WITHOUT_NPX + command : command);
    const timeoutMs = Math.min(job.timeoutMs, spec.timeoutMs ?? Infinity);
    return { ...job, timeoutMs, mergeOutput: spec.kind !== 'census' };
  };
  return context.step.job(label, prepare, timed);
}

const runsTests = ({ kind }: TrialSpec): boolean => kind === 'suite' || kind === 'selection';

/** A report that was committed, or lies in a folder that is kept, must not pass for this trial's. */
async function clearReports(context: GateContext): Promise<void> {
  const {
    config,
    workspace: { cloneDir },
  } = context;
  const test_report = reportPath(config);
  if (!test_report) return;
  for (const file of await findReports(cloneDir, test_report))
    if (await mayFollow(context, dirname(file))) await rm(file, { force: true });
  const folder = dirname(test_report);
  if (!isDynamicPattern(folder) && (await mayFollow(context, resolve(cloneDir, folder))))
    await mkdir(resolve(cloneDir, folder), { recursive: true });
}

async function read(context: GateContext, spec: TrialSpec, job: FinishedJob): Promise<Trial> {
  const trial = await trialOf(job);
  const unreadable = (outcome: string): Trial => ({ ...trial, passed: false, fault: 'report', outcome });
  if (spec.kind === 'census' && trial.passed) {
    const counters = parseCounters(await readTail(job.stdoutFile, 8_000_000));
    return counters ? { ...trial, counters } : unreadable('did not print a JSON map of numbers');
  }
  const pattern = context.config.test_report;
  if (!pattern || !runsTests(spec) || trial.fault) return trial;

  const report = reportPath(context.config)
    ? await readReports(context.workspace.cloneDir, pattern, (file) => mayFollow(context, file))
    : await readPrintedReport(job.stdoutFile, context.workspace.cloneDir);
  const ended = trial.passed ? 'exited with code 0' : trial.outcome;
  if (!report) return spec.kind === 'suite' ? unreadable(`${ended} and wrote no report at ${pattern}`) : trial;
  if ('problem' in report) return unreadable(`${ended}, and ${report.problem}`);
  const tests = context.mask?.value(report.tests, /^(file|status)$/) ?? report.tests;
  const failed = withStatus(tests, 'failed').length;
  if (failed > 0) {
    const outcome = `${trial.passed ? `${ended}, yet its report ` : ''}has ${plural(failed, 'failing test')}`;
    return { ...trial, tests, passed: false, outcome };
  }
  const ranNone = spec.kind === 'suite' && withStatus(tests, 'passed').length === 0;
  return ranNone ? unreadable(`${ended} and ran no tests`) : { ...trial, tests };
}
