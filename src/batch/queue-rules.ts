// Decides which of a project's stories may work now. The answer follows from their states alone, so there is no stored
// queue to lose.
import { plural } from '../platform/text.js';
import { limitOf, spentBy, type Batch } from '../run/limits/batch.js';
import { costOf } from '../run/state/cost.js';
import type { QueueDecision } from '../run/state/events.js';
import type { Hold } from '../run/state/hold.js';
import type { RunState } from '../run/state/state.js';
import { holdOf } from '../run/state/status.js';

/** All that the queue needs to know about a run. */
export interface Entry extends Pick<RunState, 'id' | 'startedAt' | 'updatedAt' | 'completed' | 'queueing' | 'batch'> {
  hold: Pick<Hold, 'status' | 'code' | 'message' | 'until'> | null;
  costUsd: number | null;
  /** The dependencies whose run has stopped, but which git shows as merged. */
  merged?: string[];
}

export function entryOf(state: RunState): Entry {
  const { id, startedAt, updatedAt, completed, queueing, batch } = state;
  const held = holdOf(state);
  const hold = held && { status: held.status, code: held.code, message: held.message, until: held.until };
  return { id, startedAt, updatedAt, completed, queueing, batch, hold, costUsd: costOf(state.turns).usd };
}

/** True if nothing more happens to the run until a person acts. */
export const isStuck = (hold: Entry['hold']): boolean =>
  hold !== null && (hold.status === 'queued' ? hold.code === 'dependency_stopped' : hold.until === undefined);

export const hasEnded = ({ runs, startedAt }: Batch, entries: ReadonlyMap<string, Entry>): boolean =>
  runs.every(({ id }) => {
    const run = entries.get(id);
    // A run that last changed before the batch began is about to be resumed.
    return run !== undefined && run.updatedAt >= startedAt && (run.completed || isStuck(run.hold));
  });

const listed = (ids: string[]): string =>
  ids.length > 5 ? `${ids.slice(0, 5).join(', ')} and ${ids.length - 5} more` : ids.join(', ');

/** A dependency that has no run here is not waited for. It is looked up in git when the worktree is made. */
function waitForOthers({ queueing, merged }: Entry, entries: ReadonlyMap<string, Entry>): QueueDecision | undefined {
  const open = (queueing?.needs ?? [])
    .flatMap((id) => entries.get(id) ?? [])
    .filter(({ id, completed, hold }) => !completed && !(isStuck(hold) && merged?.includes(id)));
  if (open.length === 0) return undefined;
  const stopped = open.find(({ hold }) => isStuck(hold));
  if (!stopped)
    return { type: 'kept-waiting', code: 'dependency', message: `It waits for ${listed(open.map(({ id }) => id))}.` };
  const why = stopped.hold?.status === 'queued' ? 'waits for a story that has stopped' : `is ${stopped.hold?.status}`;
  return { type: 'kept-waiting', code: 'dependency_stopped', message: `It depends on ${stopped.id}, which ${why}.` };
}

/** Returns what has to change for each waiting run, by id. Slots go to the oldest runs first. */
export function queueDecisions(
  entries: ReadonlyMap<string, Entry>,
  batches: ReadonlyMap<string, Batch>,
  now: number,
): Map<string, QueueDecision> {
  const all = [...entries.values()];
  const spent = new Map<string, number>();
  const limitFor = ({ batch: id, hold }: Entry): QueueDecision | undefined => {
    const batch = id && batches.get(id);
    if (!batch) return undefined;
    if (!spent.has(id))
      spent.set(
        id,
        spentBy(batch, (run) => entries.get(run)?.costUsd),
      );
    const limit = limitOf(batch, spent.get(id) ?? 0, Math.max(now, hold?.until ?? 0));
    return limit && { type: 'over-limit', ...limit };
  };

  let taken = all.filter(({ queueing }) => queueing?.hasSlot).length;
  const slotFor = ({ queueing }: Entry): QueueDecision => {
    const slots = queueing?.slots ?? Infinity;
    if (taken < slots) {
      taken++;
      return { type: 'admitted' };
    }
    const message = `It waits for a slot: max_parallel_stories allows ${plural(slots, 'story', 'stories')} at a time.`;
    return { type: 'kept-waiting', code: 'slot', message };
  };

  const waiting = all.filter(({ hold }) => hold?.status === 'queued' || hold?.until !== undefined);
  const changes = new Map<string, QueueDecision>();
  for (const run of waiting.sort((a, b) => a.startedAt - b.startedAt || (a.id < b.id ? -1 : 1))) {
    const isQueued = run.hold?.status === 'queued';
    const decision = limitFor(run) ?? (isQueued ? (waitForOthers(run, entries) ?? slotFor(run)) : undefined);
    if (decision && !(decision.type === 'kept-waiting' && decision.message === run.hold?.message))
      changes.set(run.id, decision);
  }
  return changes;
}
