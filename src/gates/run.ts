import type { GateName } from '../project/pipelines/schema.js';
import { baseFacts, withoutSuite } from './baseline/baseline.js';
import { judgeCensus } from './census/index.js';
import { judgeChecks } from './checks/index.js';
import { judgeExpectations } from './expectations/index.js';
import { judgeFailsBefore, notTried } from './fails-before/index.js';
import { findUnnoticedHunks } from './fails-before/hunks.js';
import type { GateResult, Proof } from './proof.js';
import { findFlakyTests } from './trials/repeats.js';
import { MAX_EVIDENCE } from './scope/index.js';
import { bounded, gateResult } from './evidence.js';
import { warningsOf } from './warnings/signs.js';
import { hasNoNewFailure, readChange } from './diff/read-change.js';
import { judgeSuite } from './suite/run-suite.js';
import { judgeWorktreePaths } from './suite/worktree-paths.js';
import type { GateContext, GateSettings } from './context.js';
import { Budget } from './trials/variant.js';
import { withStableNames } from './suite/stable-names.js';

const MAX_WARNINGS = 60;

export async function runGates(
  plainLab: GateContext,
  { base, candidate }: { base: string; candidate: string },
  settings: GateSettings,
): Promise<Proof> {
  const wants = (gate: GateName): boolean => settings.gates.includes(gate);
  const facts = settings.firstSuite ? withoutSuite(base) : await baseFacts(plainLab, base);
  const read = await readChange({ context: plainLab, base, candidate, settings, facts });
  const context = await withStableNames(read);
  const suite = await judgeSuite({ ...read, context });
  const checks = await judgeChecks(context, facts, candidate, settings.allowRed);
  const change = { ...read, context, suite };
  suite.gate = judgeWorktreePaths(change) ?? suite.gate;
  const budget = new Budget(change);

  // These gates ask what fails when something is undone, which means nothing while the suite fails as it is.
  const isGreen = hasNoNewFailure(suite);
  const why = `Not tried, because the suite is red${suite.gate.status === 'red' ? '' : ' on the base too. Set test_report to get this proof'}.`;
  const old = isGreen && wants('expectations') ? await judgeExpectations(change) : undefined;
  const census = wants('census')
    ? await judgeCensus(change, budget, (test) => old?.accountsFor(test) ?? !isGreen)
    : undefined;
  const before = !wants('fails-before') ? undefined : isGreen ? await judgeFailsBefore(change) : notTried(change, why);
  let gates = [
    suite.gate,
    checks.gate,
    census?.gate,
    old?.gate ?? gateResult('expectations', 'unproven', why),
    before?.gate,
  ]
    .filter((gate) => gate !== undefined)
    .filter(({ gate }) => wants(gate));

  // The budget goes only on a candidate that could be delivered.
  const warnings = [...suite.warnings, ...(census?.warnings ?? []), ...(before?.warnings ?? [])];
  if (isGreen && gates.every(({ status }) => status !== 'red')) {
    const flaky = await findFlakyTests(change, budget);
    const blamed = before ? 'fails-before' : 'suite';
    if (flaky)
      gates = gates.map((gate) =>
        gate.gate === blamed ? { gate: blamed, status: 'red', ...flaky, evidence: bounded(flaky.evidence) } : gate,
      );
    else if (before?.failingFiles.length)
      warnings.push(...(await findUnnoticedHunks(change, budget, before.failingFiles)));
    if (budget.ranOut && context.config.proof_budget_seconds > 0) {
      warnings.push('proof_budget_seconds ran out, so some repeats or undone hunks were not tried.');
    }
  }
  return {
    gates,
    criteria: before?.criteria ?? [],
    expectations: old?.expectations ?? [],
    warnings: bounded([...warningsOf(change.edits, change.files, before?.typeAssertions), ...warnings], MAX_WARNINGS),
    excused: bounded([...suite.excuses, ...checks.excuses]),
    environment: suite.environment ?? checks.environment,
  };
}

/** A suite or check may be red for lack of a file that was left out, so whoever has to mend it is shown those. */
export function withCandidateGates(proof: Proof, own: GateResult[]): Proof {
  const leftOut = own.flatMap((gate) => gate.leftOut ?? []).slice(0, MAX_EVIDENCE);
  const withHint = (gate: GateResult): GateResult =>
    gate.status === 'red' && ['suite', 'checks'].includes(gate.gate)
      ? { ...gate, evidence: [...gate.evidence, ...leftOut] }
      : gate;
  return {
    ...proof,
    gates: [...own, ...proof.gates.map(withHint)],
    warnings: [...own.flatMap((gate) => gate.warnings ?? []), ...proof.warnings],
  };
}
