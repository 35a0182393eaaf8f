import { describeCost } from '../../core/run/status.js';
import { oneLine } from '../../core/text.js';
import type { Page } from '../status/pages.js';
import { columns } from '../table.js';
import { farJson } from './describe.js';
import type { Sighting } from './line.js';

/** The pool's part of the list that `status` shows. */
export function pageOfPool(runs: Sighting[]): Page {
  if (runs.length === 0) return [];
  const rows = runs.map(({ id, status, stage, attempt, cost, host, title }) => [
    id,
    status,
    stage ?? '-',
    String(attempt),
    describeCost(cost),
    host ?? '-',
    oneLine(title, 60),
  ]);
  const [head = '', ...lines] = columns([
    ['IN THE POOL', 'STATUS', 'STAGE', 'ATTEMPT', 'COST', 'WORKER', 'TITLE'],
    ...rows,
  ]);
  const remarks = runs.map(farJson).flatMap(({ id, status, reason, needs_person }): Page => {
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
