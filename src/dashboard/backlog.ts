import { statusOfItem } from '../backlog/delivery.js';
import { keysIn, outboxDir, readItem } from '../backlog/outbox/store.js';
import { messageOf } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { planOf } from '../run/folder/record.js';
import type { Backlog } from './api.js';
import type { ProjectRuns } from './projects.js';

/** Returns the open briefs, in the triage columns of the config that the project's latest run used. */
export async function backlogOf({ key, latest }: ProjectRuns, home: Home): Promise<Backlog> {
  const outbox = outboxDir(home.dir, key);
  const problems: string[] = [];
  const triage = (await planOf(latest))?.config.triage ?? [];
  const columns = new Map(triage.map(({ column }): [string, Backlog['columns'][number]['briefs']] => [column, []]));
  for (const name of await keysIn(outbox, 'briefs')) {
    const item = await readItem(outbox, name).catch((error: unknown) => void problems.push(messageOf(error)));
    if (!item || item.closure) continue;
    const { column, title, body, category, severity, confidence, area, origin } = item.brief;
    const delivery = { status: statusOfItem(item), problem: (!item.receipt && item.delivery?.problem) || null };
    const brief = { key: name, title, body, category, severity, confidence, area, run: origin.run, ...delivery };
    columns.set(column, [...(columns.get(column) ?? []), brief]);
  }
  return {
    columns: [...columns].map(([name, briefs]) => ({ name, briefs: briefs.sort((a, b) => b.severity - a.severity) })),
    problems,
  };
}
