import type { Change } from '../../platform/git/change.js';
import { plural } from '../../platform/text.js';
import type { GateResult } from '../proof.js';

export function changeGate(changes: Change[], reopened: boolean): GateResult {
  const since = reopened ? ' since the last delivery' : '';
  return changes.length > 0
    ? { gate: 'change', status: 'green', summary: `${plural(changes.length, 'file')} changed${since}.`, evidence: [] }
    : { gate: 'change', status: 'red', summary: `Nothing has changed${since}.`, evidence: [] };
}
