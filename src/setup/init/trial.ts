// Tries what `init` proposes in a clean clone of the base, so that the config holds what was seen to work.
import type { GateContext } from '../../gates/context.js';
import { describeFailure } from '../../gates/reports/test-case.js';
import { describeTrial, evidenceOf, failuresOf, type Trial } from '../../gates/trials/trial.js';
import { configSchema } from '../../project/config/schema.js';
import type { Proposal } from '../../project/init/propose.js';
import type { Settings } from '../../project/init/starter.js';
import { tryBase, type TriedBase } from '../doctor/base.js';
import { outputOf } from '../doctor/sandbox-fix.js';
import { trySelection, type TriedSelection } from '../doctor/selection.js';
import { chooseChecks, hasTimedOut, mayDoBetter, waysToTest, type Remark } from './choices.js';

export interface Tried {
  settings: Settings;
  /** Checks that failed, and are not in the settings. */
  leftOut: string[];
  remarks: Remark[];
  /** With these settings, everything that a run tries before its first turn passed. */
  passes: boolean;
  /** A name for each thing that worked, by which two trials are compared. */
  working: string[];
  /** The output of each command that failed, unless it only took too long and was kept. */
  failures: string[];
}

interface TriedWay extends TriedBase {
  settings: Settings;
  context: GateContext;
}

/** Each way gets its own job labels, because a step runs a label only once and then reuses the result. */
function contextForWay(context: GateContext, settings: Settings, number: number): GateContext {
  const { step, config } = context;
  const { sandbox, command_timeout_seconds } = config;
  return {
    ...context,
    config: { ...configSchema.parse(settings), sandbox, command_timeout_seconds },
    step: {
      ...step,
      once: (label, work) => step.once(`${number}-${label}`, work),
      job: (label, ...rest) => step.job(`${number}-${label}`, ...rest),
    },
  };
}

async function tryWays(shared: GateContext, base: string, proposal: Proposal): Promise<TriedWay[]> {
  const tried: TriedWay[] = [];
  const otherSuites = proposal.others.map(({ check }) => check);
  for (const settings of waysToTest(proposal)) {
    const last = tried.at(-1);
    if (last && !mayDoBetter(settings, last.settings, last.seen?.suite)) break;
    const check_commands = [...(settings.check_commands ?? []), ...otherSuites];
    const context = contextForWay(shared, { ...settings, check_commands }, tried.length);
    tried.push({ settings, context, ...(await tryBase(context, base)) });
  }
  return tried;
}

/**
 * Picks the first way in which the suite passes, or else one that at least writes its report, or else the proposed one.
 */
function bestOf(ways: TriedWay[], { settings }: Proposal): TriedWay {
  const proposed = ways.find((way) => way.settings === settings) ?? { ...ways[0]!, settings };
  return ways.find(({ seen }) => seen?.suite.passed) ?? ways.find(({ seen }) => seen?.suite.tests) ?? proposed;
}

function testCommandRemarks({ settings }: TriedWay, ways: TriedWay[], proposal: Proposal): Remark[] {
  if (settings === proposal.settings) return [];
  const proposed = ways.find((way) => way.settings === proposal.settings)?.seen?.suite;
  const why =
    proposed && !settings.test_report
      ? `${describeTrial('the command proposed', proposed)} With no test report, stories get less proof.`
      : 'the script hands these flags on and so writes a test report.';
  return [{ message: `Took \`${settings.test_command}\` as test_command, since ${why}` }];
}

/** Reports what would still stop a run. A failing check would not, since it is left out of the config. */
function baseRemarks({ baseline, seen }: TriedWay): Remark[] {
  if (seen && !seen.suite.passed)
    return [{ message: describeTrial('On the base, the suite', seen.suite), evidence: evidenceOf(seen.suite) }];
  const isAboutChecks = [...(seen?.checks.values() ?? [])].some(({ passed }) => !passed);
  return baseline.status === 'green' || isAboutChecks
    ? []
    : [{ message: baseline.summary, evidence: baseline.evidence }];
}

function workingIn({ settings, seen }: TriedWay, selection?: TriedSelection): string[] {
  if (!seen) return [];
  const suite = `the suite \`${settings.test_command}\``;
  return [
    'the setup and the commit hooks',
    ...(seen.suite.passed ? [suite] : []),
    ...(seen.suite.tests ? [`the report of ${suite}`] : []),
    ...[...seen.checks].flatMap(([command, { passed }]) => (passed ? [`the check \`${command}\``] : [])),
    ...(selection?.works ? ['test_selection_command'] : []),
  ];
}

export async function tryProposal(context: GateContext, base: string, proposal: Proposal): Promise<Tried> {
  const ways = await tryWays(context, base, proposal);
  const best = bestOf(ways, proposal);
  const { baseline, seen } = best;
  const { settings, leftOut, remarks } = chooseChecks(best.settings, seen?.checks, proposal);
  const problems = baseRemarks(best);
  remarks.push(...testCommandRemarks(best, ways, proposal), ...problems);

  // If the whole suite cannot run, a good selection command may fail too, so it is not judged.
  const canJudge = seen && (seen.suite.passed || seen.facts.failing.length > 0);
  const selection = canJudge ? await trySelection(best.context, seen.facts) : undefined;
  const isSelectionBroken = selection && !selection.works && !hasTimedOut(selection.trial);
  if (isSelectionBroken) {
    const stays = proposal.keepsSelection || !seen?.suite.passed;
    if (!stays) delete settings.test_selection_command;
    const next = stays ? 'Check it in the config.' : 'It is left out, so the whole suite runs in its place.';
    remarks.push({ message: `${selection.message} ${next}`, evidence: evidenceOf(selection.trial) });
  }

  const failed: Trial[] = [
    ...ways.flatMap((way) => way.seen?.suite ?? []).filter((suite) => !suite.passed && !hasTimedOut(suite)),
    ...leftOut.flatMap((command) => seen?.checks.get(command) ?? []),
    ...(isSelectionBroken ? [selection.trial] : []),
  ];
  const outputs = seen
    ? failed.map((trial) => ({ log: trial.log, evidence: failuresOf(trial).map(describeFailure) }))
    : [{ log: baseline.log }];
  const failures = await Promise.all(outputs.map(outputOf));
  return { settings, leftOut, remarks, passes: problems.length === 0, working: workingIn(best, selection), failures };
}
