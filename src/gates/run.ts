import { dirname, resolve } from 'node:path';
import type { GateName } from '../project/pipelines/schema.js';
import { baseFacts, withoutSuite } from './baseline.js';
import { judgeCensus } from './census.js';
import { judgeChecks } from './checks.js';
import { judgeExpectations } from './expectations.js';
import { judgeFailsBefore, notTried } from './fails-before.js';
import { findUnnoticedHunks } from './hunks.js';
import type { GateResult, Proof } from './proof.js';
import { findFlakyTests } from './repeats.js';
import { addedLines } from './rules/edits.js';
import { bounded, gateResult } from './rules/evidence.js';
import { warningsOf } from './rules/warnings.js';
import { readChange, type Subject } from './subject.js';
import { hasNoNewFailure, judgeSuite } from './suite.js';
import type { GateContext, GateSettings } from './types.js';
import { Budget } from './variant.js';
import { withSteadyNames } from './varying-names.js';

const MAX_WARNINGS = 60;

export async function runGates(
  plainLab: GateContext,
  { base, candidate }: { base: string; candidate: string },
  settings: GateSettings,
): Promise<Proof> {
  const wants = (gate: GateName): boolean => settings.gates.includes(gate);
  const facts = settings.firstSuite ? withoutSuite(base) : await baseFacts(plainLab, base);
  const change = await readChange({ context: plainLab, base, candidate, settings, facts });
  const context = await withSteadyNames(change);
  const suite = await judgeSuite({ ...change, context });
  const checks = await judgeChecks(context, facts, candidate, settings.allowRed);
  const subject = { ...change, context, suite };
  suite.gate = leaningOnWorktree(subject) ?? suite.gate;
  const budget = new Budget(subject);

  // These gates ask what fails when something is undone, which means nothing while the suite fails as it is.
  const isGreen = hasNoNewFailure(suite);
  const why = `Not tried, because the suite is red${suite.gate.status === 'red' ? '' : ' on the base too. Set test_report to get this proof'}.`;
  const old = isGreen && wants('expectations') ? await judgeExpectations(subject) : undefined;
  const census = wants('census')
    ? await judgeCensus(subject, budget, (test) => old?.accountsFor(test) ?? !isGreen)
    : undefined;
  const before = !wants('fails-before')
    ? undefined
    : isGreen
      ? await judgeFailsBefore(subject)
      : notTried(subject, why);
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
    const flaky = await findFlakyTests(subject, budget);
    const blamed = before ? 'fails-before' : 'suite';
    if (flaky)
      gates = gates.map((gate) =>
        gate.gate === blamed ? { gate: blamed, status: 'red', ...flaky, evidence: bounded(flaky.evidence) } : gate,
      );
    else if (before?.witnesses.length) warnings.push(...(await findUnnoticedHunks(subject, budget, before.witnesses)));
    if (budget.ranOut && context.config.proof_budget_seconds > 0) {
      warnings.push('proof_budget_seconds ran out, so some repeats or undone hunks were not tried.');
    }
  }
  return {
    gates,
    criteria: before?.criteria ?? [],
    expectations: old?.expectations ?? [],
    warnings: bounded([...warningsOf(subject.edits, subject.files, before?.typeAssertions), ...warnings], MAX_WARNINGS),
    excused: bounded([...suite.excuses, ...checks.excuses]),
    environment: suite.environment ?? checks.environment,
  };
}

/** A path or a link into the worktree works in the clean clone, and nowhere else. */
function leaningOnWorktree({ context, edits }: Subject): GateResult | undefined {
  const { worktreeTop, cloneDir } = context.workspace;
  // The two trees lie side by side, so a relative path gets there too.
  const leadsThere = (path: string, text: string): boolean =>
    text.includes(worktreeTop) ||
    (text.match(/(\.\.\/)+[\w-]+/g) ?? []).some((up) => resolve(cloneDir, dirname(path), up) === worktreeTop);
  const evidence = edits
    .filter(({ path, role, after }) => role !== 'document' && leadsThere(path, after))
    .flatMap((edit) =>
      addedLines(edit)
        .filter(({ text }) => leadsThere(edit.path, text))
        .map(({ line }) => `${edit.path}:${line}`),
    );
  const summary = "The change names a path in the run's worktree, so it would not work in any other checkout.";
  return evidence.length > 0 ? gateResult('suite', 'red', summary, { evidence }) : undefined;
}
