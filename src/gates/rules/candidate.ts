import { pathsOf, type Change } from '../../platform/git/change.js';
import { plural } from '../../platform/text.js';
import type { Plan } from '../../project/plan/plan.js';
import { CLOSURES, rulesOf, scopeCure, scopeOf } from '../../project/stories/scope.js';
import type { GateResult, Proof } from '../proof.js';

const MAX_EVIDENCE = 20;

export function changeGate(changes: Change[], reopened: boolean): GateResult {
  const since = reopened ? ' since the last delivery' : '';
  return changes.length > 0
    ? { gate: 'change', status: 'green', summary: `${plural(changes.length, 'file')} changed${since}.`, evidence: [] }
    : { gate: 'change', status: 'red', summary: `Nothing has changed${since}.`, evidence: [] };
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

/** Judges the commit itself, so that it also sees what a hook has added. */
export function scopeGate(changes: Change[], plan: Plan, widenings: { path: string }[]): GateResult {
  const rules = rulesOf(scopeOf(plan, widenings));
  const closed = changes.flatMap(({ path }) => {
    const closure = rules.closureOf(path);
    return closure ? [{ path, closure }] : [];
  });
  if (closed.length === 0)
    return { gate: 'scope', status: 'green', summary: 'Every changed path is open to this work.', evidence: [] };
  return {
    gate: 'scope',
    status: 'red',
    summary: `The commit changes ${plural(closed.length, 'path')} that this work may not change.`,
    evidence: closed.slice(0, MAX_EVIDENCE).map(({ path, closure }) => `${path} is ${CLOSURES[closure]}`),
    cure: scopeCure(plan, pathsOf(closed.filter(({ closure }) => closure === 'outside').slice(0, MAX_EVIDENCE))),
  };
}
