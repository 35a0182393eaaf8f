import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import { digestOf, oneLine, plural } from '../../platform/text.js';
import { tryCommit } from '../commit/candidate.js';
import type { BaseFacts, GateContext } from '../context.js';
import { bounded } from '../evidence.js';
import type { Baseline } from '../proof.js';
import { among, except, testId, withStatus, type TestCase } from '../reports/test-case.js';
import { renamer, varyingTests } from '../reports/varying-names.js';
import { cloneLabel, setUpClone } from '../trees/clone.js';
import { suiteCommand } from '../trials/commands.js';
import { tryCensus, tryCheck, trySuite } from '../trials/run-trial.js';
import { describeTrial, evidenceOf, failuresOf, type Trial } from '../trials/trial.js';
import { findForeignImport } from './foreign-imports.js';

/** The trials that the facts come from. If the suite could not run, the checks are not tried. */
export interface Examination {
  facts: BaseFacts;
  suite: Trial;
  /** By command. */
  checks: Map<string, Trial>;
}

export const withoutSuite = (base: string): BaseFacts => ({
  base,
  digest: '',
  suite: 'none',
  tests: [],
  failing: [],
  flaky: [],
  redChecks: [],
});

const factsFile = (context: GateContext): string => join(context.runDir, 'baseline.json');

function commandsDigest({ config }: Pick<GateContext, 'config'>): string {
  const { test_report, check_commands, census_command, env } = config;
  return digestOf(JSON.stringify([suiteCommand(config), test_report, check_commands, census_command, env]));
}

const stoppedBy = (
  status: Baseline['status'],
  summary: string,
  trial: Trial,
  evidence = evidenceOf(trial),
): Baseline => ({
  status,
  summary,
  evidence: bounded(evidence),
  log: trial.log,
});

/** Runs a failing suite a second time. Only a test that fails both times counts as failing; the others are flaky. */
async function examineSuite(
  context: GateContext,
  commit: string,
): Promise<{ trial: Trial; failing: TestCase[]; flaky?: TestCase[] }> {
  const first = await trySuite(context, {
    label: 'base-suite',
    commit,
    note: 'Running the suite on the base (the code before any change)',
  });
  if (first.passed || first.fault) return { trial: first, failing: [], flaky: first.flaky };
  const note = 'Running the suite on the base again, in case it is flaky';
  const once = failuresOf(first);
  const second = await trySuite(context, { label: 'base-suite-again', commit, note, flaky: once });
  const { tests: known = [] } = first;
  const tests = second.tests && renamer(known, varyingTests(known, second.tests), () => false)(second.tests);
  const trial = { ...second, tests };
  const failing = among(failuresOf(trial), once);
  const flaky = [...except(once, failing), ...except(failuresOf(trial), failing)];
  const onlyFlaky = once.length > 0 && failuresOf(trial).length > 0 && failing.length === 0;
  return { trial: onlyFlaky ? { ...trial, passed: true } : trial, failing, flaky };
}

async function examine(context: GateContext, base: string): Promise<Examination & { problems: Baseline[] }> {
  const { trial, failing, flaky } = await examineSuite(context, base);
  const suite = trial.fault ? 'broken' : !trial.passed ? 'red' : flaky ? 'flaky' : 'green';
  const digest = commandsDigest(context);
  const facts: BaseFacts = {
    base,
    digest,
    suite,
    suiteMs: trial.cachedMs ?? trial.ms,
    tests: trial.tests,
    failing,
    flaky: flaky ?? [],
    redChecks: [],
  };
  const problems: Baseline[] = [];
  const checks = new Map<string, Trial>();
  const complain = (subject: string, about: Trial, evidence?: string[]): void => {
    const summary = `On the base, ${describeTrial(subject, about).replace(/^T/, 't')}`;
    problems.push(stoppedBy(about.fault ? 'broken' : 'red', summary, about, evidence));
  };
  if (!trial.passed) complain('the suite', trial, evidenceOf(trial, failing));
  if (trial.fault) return { facts, suite: trial, checks, problems };

  for (const [index, command] of context.config.check_commands.entries()) {
    const shown = `\`${oneLine(command, 80)}\``;
    const note = `Running ${shown} on the base`;
    const check = await tryCheck(context, command, { label: `base-check-${index}`, commit: base, note });
    checks.set(command, check);
    if (check.passed) continue;
    facts.redChecks.push(command);
    complain(`the check ${shown}`, check);
  }
  if (context.config.census_command) {
    const options = { label: 'base-census', commit: base, note: 'Counting the tests on the base with census_command' };
    const census = await tryCensus(context, context.config.census_command, options);
    facts.counters = census.counters;
    if (!census.passed) complain('census_command', { ...census, fault: census.fault ?? 'command' });
  }
  return { facts, suite: trial, checks, problems };
}

async function tryHooks(context: GateContext, base: string, message: string): Promise<Baseline | null> {
  const label = await cloneLabel(context, 'base-hooks');
  const setup = await setUpClone(context, label, base);
  if (!setup.passed) return stoppedBy('broken', `On the base, the setup command ${setup.outcome}.`, setup);
  if (!(await context.step.once(`${label}.found`, () => context.workspace.hasCommitHooks()))) return null;
  const trial = await tryCommit(context, label, {
    commit: base,
    parent: base,
    message,
    note: 'Trying the commit hooks',
  });
  const summary = `A commit hook rejects even an empty commit named "${oneLine(message, 80)}". Fix the hook, or set commit_message.`;
  return trial.passed ? null : stoppedBy('broken', summary, trial);
}

interface BaselineOptions {
  allowRed: boolean;
  commitMessage: string;
  /** This is not called if the setup or a commit hook fails. */
  onExamined?: (examination: Examination) => void;
}

/** Shows that the base can be set up, committed to and tested, before any turn is paid for. */
export async function runBaseline(
  context: GateContext,
  base: string,
  { allowRed, commitMessage, onExamined }: BaselineOptions,
): Promise<Baseline> {
  const rejected = await context.step.once('base-hooks', () => tryHooks(context, base, commitMessage));
  if (rejected) return rejected;
  const examination = await examine(context, base);
  onExamined?.(examination);
  const { facts, problems } = examination;
  const broken = problems.find(({ status }) => status === 'broken');
  if (broken) return broken;
  const foreign = await findForeignImport(context, base);
  if (foreign) return { status: 'broken', summary: foreign, evidence: [] };
  await writeJson(factsFile(context), { format: 1, ...facts });

  const [first] = problems;
  if (first) {
    const summary = problems.map((problem) => problem.summary).join(' ');
    const evidence = bounded(problems.flatMap((problem) => problem.evidence));
    if (!allowRed) return { ...first, summary, evidence };
    return { ...first, status: 'green', summary: `${summary} That is not held against the story.`, evidence };
  }
  const count = facts.tests ? ` (${plural(withStatus(facts.tests, 'passed').length, 'test')})` : '';
  const summary = `The suite passes on the base${count}${facts.suite === 'flaky' ? ', but it is flaky' : ''}.`;
  return { status: 'green', summary, evidence: bounded(facts.flaky.map((test) => `Flaky: ${testId(test)}`)) };
}

/** Returns what the baseline found. The base is examined again if it or the commands have changed since. */
export function baseFacts(context: GateContext, base?: string): Promise<BaseFacts> {
  return context.step.once('base-facts', async () => {
    const kept = await readJsonIfExists<BaseFacts>(factsFile(context));
    const commit = base ?? kept?.base;
    if (!commit) throw new Error('The baseline has not been run.');
    if (kept?.base === commit && kept.digest === commandsDigest(context)) return kept;
    const { facts } = await examine(context, commit);
    if (facts.suite !== 'broken') await writeJson(factsFile(context), { format: 1, ...facts });
    return facts;
  });
}
