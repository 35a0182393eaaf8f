import { columns } from '../platform/terminal/table.js';
import { oneLine, roughly } from '../platform/text.js';
import type { RemoteSummary } from '../pool/client/connection.js';
import { costIn, describeCost } from '../run/state/cost.js';
import type { Page } from './pages.js';

/** The pool's part of the list that `status` shows. */
export function pageOfPool(runs: RemoteSummary[]): Page {
  if (runs.length === 0) return [];
  const hasEstimates = runs.some(({ seconds_left }) => seconds_left !== null);
  const rows = runs.map((run) => [
    run.id,
    run.status,
    run.stage ?? '-',
    String(run.attempt),
    describeCost(costIn(run)),
    ...(hasEstimates ? [run.seconds_left === null ? '-' : `~${roughly(run.seconds_left * 1000)}`] : []),
    run.host ?? '-',
    oneLine(run.title, 60),
  ]);
  const [head = '', ...lines] = columns([
    ['IN THE POOL', 'STATUS', 'STAGE', 'ATTEMPT', 'COST', ...(hasEstimates ? ['LEFT'] : []), 'WORKER', 'TITLE'],
    ...rows,
  ]);
  const remarks = runs.flatMap(({ id, status, reason, needs_person }): Page => {
    if (!reason || status === 'cancelled') return [];
    return [[`${id}: ${oneLine(reason.message, 300)}`, needs_person ? 'red' : undefined]];
  });
  return [
    [head, 'bold'],
    ...lines.map((line): Page[number] => [line]),
    ...(remarks.length > 0 ? ([['']] as Page) : []),
    ...remarks,
  ];
}
