import { baseFacts, withoutSuite } from './baseline/baseline.js';
import type { GateContext, GateSettings } from './context.js';
import { readChange, type TestedChange } from './diff/read-change.js';
import { MAX_LISTED_PATHS, bounded } from './evidence.js';
import type { CommitFacts, Findings, GateTools, TestGate } from './gate.js';
import { GATES } from './index.js';
import { describeSurvivor, type GateResult, type Proof } from './proof.js';
import { runSuiteOn, tryOnCandidate } from './suite/run-suite.js';
import { Budget } from './trials/budget.js';
import { findEarlierProof, keepProof } from './trials/earlier-proof.js';
import { lookAhead, untilNotAhead } from './trials/look-ahead.js';
import { allOrFirstError } from './trials/more-clones.js';
import { warningsOf } from './warnings/signs.js';

const MAX_WARNINGS = 60;

const TEST_GATES = GATES.filter((gate) => gate.kind === 'test');

export const BUILD_GATES = TEST_GATES.filter(({ inBuilds }) => inBuilds).map(({ name }) => name);

export const judgeCommit = (facts: CommitFacts): GateResult[] =>
  GATES.filter((gate) => gate.kind === 'commit').map((gate) => gate.judge(facts));

/** Judges the change from `base` to `candidate` with the test gates that `settings` enables. */
export async function runGates(
  context: GateContext,
  { base, candidate }: { base: string; candidate: string },
  settings: GateSettings,
): Promise<Proof> {
  const facts = settings.firstSuite ? withoutSuite(base) : await baseFacts(context, base);
  const read = await readChange({ context, base, candidate, settings, facts });
  const earlierProof = await findEarlierProof(read);
  const enabled = TEST_GATES.filter(({ name }) => settings.gates.includes(name));

  // Every test gate compares with the suite's run on the candidate, so that run comes first.
  const suite = tryOnCandidate(read);
  const tested = suite.then(async () => ({ ...(await runSuiteOn(read)), earlierProof }));
  const ahead = earlierProof ? suite : lookAhead(read, suite, tested, (assumed) => judgeAhead(assumed, enabled));
  await allOrFirstError<unknown>([tested, ahead]);
  const change = await tested;
  const budget = new Budget(change);
  const { found, findingsOf } = judging(change, enabled, budget);
  for (const gate of enabled) await findingsOf(gate);

  // The budget is spent only on a candidate that could be delivered. A lenient proof is for a reviewer, who wants all of it.
  const mayPass = (): boolean =>
    change.suite.gate.status !== 'red' &&
    (!!settings.isLenient || [...found.values()].every(({ gate }) => gate.status !== 'red'));
  const isFollowedUp = mayPass();
  for (const gate of enabled) {
    if (gate.followUp && mayPass()) found.set(gate, await gate.followUp(change, found.get(gate)!, budget));
  }
  if (mayPass()) await keepProof(change);
  const isCutShort = isFollowedUp && budget.ranOut && context.config.proof_budget_seconds > 0;
  return proofOf(
    change,
    enabled.map((gate) => found.get(gate)!),
    isCutShort,
  );
}

/** Judges each enabled gate once, when it is first asked for. */
function judging(
  change: TestedChange,
  enabled: TestGate[],
  budget: Budget,
): { found: Map<TestGate, Findings>; findingsOf: GateTools['findingsOf'] } {
  const found = new Map<TestGate, Findings>();
  async function findingsOf<Found extends Findings>(gate: TestGate<Found>): Promise<Found | undefined> {
    if (enabled.includes(gate) && !found.has(gate)) found.set(gate, await gate.judge(change, { budget, findingsOf }));
    return found.get(gate) as Found | undefined;
  }
  return { found, findingsOf };
}

async function judgeAhead(change: TestedChange, enabled: TestGate[]): Promise<void> {
  // The suite's end limits this work. A trial that a budget had cut short would later pass for one that hangs.
  const budget = new Budget(change, change.context.config.proof_budget_seconds > 0 ? Infinity : 0);
  const gates = enabled.filter(({ looksAhead }) => looksAhead);
  const { found, findingsOf } = judging(change, gates, budget);
  for (const gate of gates) await untilNotAhead(() => findingsOf(gate));
  for (const [gate, findings] of found) await untilNotAhead(async () => gate.followUp?.(change, findings, budget));
}

async function proofOf({ edits, files, suite }: TestedChange, found: Findings[], isCutShort: boolean): Promise<Proof> {
  const { mutants, newlyPassing } = found.find((one) => one.newlyPassing) ?? {};
  const typeAssertions = found.flatMap((one) => one.typeAssertions ?? []);
  const warnings = [
    ...(await warningsOf(edits, files, typeAssertions)),
    ...suite.warnings,
    ...found.flatMap((one) => one.warnings ?? []),
    ...(mutants?.survived.map(describeSurvivor) ?? []),
    ...(isCutShort ? ['proof_budget_seconds ran out, so some repeats or mutants were not tried.'] : []),
  ];
  return {
    gates: found.map(({ gate }) => gate),
    criteria: found.flatMap((one) => one.criteria ?? []),
    expectations: found.flatMap((one) => one.expectations ?? []),
    newlyPassing,
    lost: found.find((one) => one.lost?.length)?.lost,
    checks: found.find((one) => one.checks)?.checks,
    mutants,
    warnings: bounded(warnings, MAX_WARNINGS),
    excused: bounded([...suite.excuses, ...found.flatMap((one) => one.excused ?? [])]),
    environment: suite.environment ?? found.find((one) => one.environment)?.environment,
  };
}

/** Puts the results of `judgeCommit` in front of those of the test gates. */
export function withCommitGates(proof: Proof, results: GateResult[]): Proof {
  // A suite or a check may be red for lack of a file that was left out, so whoever has to fix it is shown those files.
  const leftOut = results.flatMap((result) => result.leftOut ?? []).slice(0, MAX_LISTED_PATHS);
  const withHint = (result: GateResult): GateResult =>
    result.status === 'red' && ['suite', 'checks'].includes(result.gate)
      ? { ...result, evidence: [...result.evidence, ...leftOut] }
      : result;
  return {
    ...proof,
    gates: [...results, ...proof.gates.map(withHint)],
    warnings: [...results.flatMap((result) => result.warnings ?? []), ...proof.warnings],
  };
}
