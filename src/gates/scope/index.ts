import { pathsOf, type Change } from '../../platform/git/change.js';
import { plural } from '../../platform/text.js';
import type { Plan } from '../../project/plan/plan.js';
import { CLOSURES, rulesOf, scopeCure, scopeOf } from '../../project/stories/scope.js';
import type { GateResult } from '../proof.js';

export const MAX_EVIDENCE = 20;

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
