import { rm } from 'node:fs/promises';
import type { Pace } from '../forge/forge.js';
import { TrackerError } from '../outbound/errors.js';
import { messageOf } from '../platform/errors.js';
import { unlessDamaged } from '../platform/files/stored.js';
import { oneLine } from '../platform/text.js';
import type { TrackerSettings } from '../project/config/tracker.js';
import type { Brief } from './brief.js';
import { NOT_TRIED, afterFailure, dueAt, type Delivery, type Item } from './delivery.js';
import { jobsDir, keysIn, markFiled, queueBrief, readFrom, readItems, removeFrom, writeTo } from './outbox/store.js';
import {
  ALL_WELL,
  finishSweepRequests,
  readSweepRequests,
  readTrackerState,
  saveTrackerState,
  type SweepRequest,
  type TrackerState,
} from './outbox/sweep-requests.js';
import type { Tracker } from './trackers/tracker.js';
import { isPolled, openTracker } from './trackers/trackers.js';

type Access = Pick<SweepRequest, 'settings' | 'env'>;

/** One attempt to deliver. It may take several sweeps, but tries no brief twice. */
export interface Round {
  startedAt: number;
  /** How long a brief that fails has to wait. */
  waitMs: number;
}

const asTrackerError = (error: unknown): TrackerError =>
  error instanceof TrackerError
    ? error
    : new TrackerError(oneLine(messageOf(error), 500), { stuck: true, unknown: true });

/**
 * Delivers one brief, or throws. Each step is saved before the next is taken, so that a crash cannot file a brief
 * twice.
 */
async function deliver(outbox: string, tracker: Tracker, item: Item): Promise<void> {
  const { brief } = item;
  const save = (changes: Partial<Delivery>): Promise<void> =>
    writeTo(outbox, 'queue', brief.key, (item.delivery = { ...NOT_TRIED, ...item.delivery, ...changes }));
  const { halfway, sent, tries } = item.delivery ?? NOT_TRIED;

  let ticket = halfway ?? (await tracker.find(brief, sent));
  if (!ticket) {
    const write = Math.max(tries, sent?.write ?? 0) + 1;
    await save({ sent: { at: Date.now(), write }, tries: write });
    ticket = await tracker.create(brief, write).catch(async (error: unknown) => {
      if (!asTrackerError(error).unknown && item.delivery) delete item.delivery.sent;
      throw error;
    });
  }
  if (ticket.halfway && tracker.finish) {
    await save({ halfway: ticket, sent: undefined });
    ticket = await tracker.finish(brief, ticket);
  }
  await markFiled(outbox, brief.key, ticket);
  await rm(jobsDir(outbox, brief.key), { recursive: true, force: true });
}

/**
 * Learns which issues have been closed or reopened, and files a defect anew if it was found again after its issue was
 * closed.
 */
async function syncClosures(outbox: string, tracker: Tracker, items: Item[], repeated: string[]): Promise<void> {
  for (const {
    brief: { key },
    receipt,
    closure,
  } of items) {
    if (!receipt) continue;
    if (closure?.by === 'story' && (await tracker.close?.(receipt)))
      await writeTo(outbox, 'closed', key, { ...closure, by: 'tracker' });
    const at = closure && closure.by !== 'tracker' ? undefined : await tracker.closedAt?.(receipt, !closure);
    if (at === null && closure) await removeFrom(outbox, 'closed', key);
    if (typeof at === 'number') await writeTo(outbox, 'closed', key, { format: 1, by: 'tracker', at });

    if (!repeated.includes(key)) continue;
    const repeat = await unlessDamaged(readFrom(outbox, 'sightings', key));
    const closedAt = at === undefined ? closure?.at : at;
    if (repeat && typeof closedAt === 'number' && closedAt <= repeat.at) await queueBrief(outbox, repeat.brief);
    await removeFrom(outbox, 'sightings', key);
  }
}

/**
 * Notes that `brief` repeats the one under `key`. That one is open as far as this machine knows, but its issue may have
 * been closed.
 */
export async function noteRepeat(outbox: string, key: string, brief: Brief): Promise<void> {
  if (!isPolled((await unlessDamaged(readFrom(outbox, 'receipts', key)))?.tracker)) return;
  await writeTo(outbox, 'sightings', key, { format: 1, at: Date.now(), brief });
}

const onPolledTracker = (items: Item[]): Item[] => items.filter(({ receipt }) => isPolled(receipt?.tracker));

/**
 * Whether a defect that has an issue was found again. A repeat of a damaged brief cannot be handled, so it does not
 * count.
 */
export const hasRepeats = async (outbox: string, { tracker }: TrackerSettings, items: Item[]): Promise<boolean> =>
  isPolled(tracker) &&
  (await keysIn(outbox, 'sightings')).some((key) => onPolledTracker(items).some(({ brief }) => brief.key === key));

/**
 * Only reads which issues were closed. Repeats are left to a sweep, since they may lead to a brief that has to be
 * delivered.
 */
export async function readClosures(outbox: string, access: Access): Promise<void> {
  const filed = onPolledTracker(await readItems(outbox));
  if (filed.length === 0 || (await readTrackerState(outbox)).until > Date.now()) return;
  const trouble = await openTracker({ ...access, outbox })
    .then((tracker) => syncClosures(outbox, tracker, filed, []))
    .then(() => undefined, asTrackerError);
  await saveTrackerState(outbox, stateAfter(trouble));
}

const stateAfter = (trouble: TrackerError | undefined): TrackerState => ({
  format: 1,
  until: trouble?.until ?? 0,
  problem: trouble?.message ?? null,
});

/**
 * Delivers the briefs that are due in one outbox, with the settings of its newest request. Returns the wait until the
 * next sweep: 0 if this round has more to do, and null if nothing is pending. Only one sweep of an outbox may run at a
 * time.
 */
export async function sweep(outbox: string, { startedAt, waitMs }: Round, pace?: Pace): Promise<number | null> {
  const { request, names } = await readSweepRequests(outbox);
  if (!request) return null;
  const { settings, askedAt } = request;
  const known = isPolled(settings.tracker) ? await readTrackerState(outbox) : ALL_WELL;
  let opening: Promise<Tracker> | undefined;
  const tracker = (): Promise<Tracker> => (opening ??= openTracker({ settings, env: request.env, outbox, pace }));
  // Once the tracker as a whole has failed, it is asked nothing more in this sweep.
  let outage = known.until > Date.now() ? new TrackerError(known.problem ?? '', { until: known.until }) : undefined;

  let readError = outage;
  const filed = onPolledTracker(await readItems(outbox));
  const hasRepeatsNow = (): Promise<boolean> => hasRepeats(outbox, settings, filed);
  if (isPolled(settings.tracker) && !outage && filed.length > 0 && (names.length > 0 || (await hasRepeatsNow()))) {
    readError = await tracker()
      .then(async (opened) => syncClosures(outbox, opened, filed, await keysIn(outbox, 'sightings')))
      .then(() => undefined, asTrackerError);
    if (readError?.general) outage = readError;
  }

  const due = (await readItems(outbox)).filter((item) => (dueAt(item, askedAt) ?? Infinity) <= startedAt);
  const batch = due
    .sort((a, b) => (a.delivery?.triedAt ?? 0) - (b.delivery?.triedAt ?? 0))
    .slice(0, settings.maxEntries);
  for (const item of batch) {
    const error =
      outage ??
      (await tracker()
        .then((opened) => deliver(outbox, opened, item))
        .then(() => undefined, asTrackerError));
    if (!error) continue;
    if (error.general) outage = error;
    const now = Math.max(Date.now(), askedAt);
    await writeTo(outbox, 'queue', item.brief.key, afterFailure(item.delivery ?? NOT_TRIED, error, now, waitMs));
  }

  const trouble = outage ?? readError;
  await saveTrackerState(outbox, stateAfter(trouble));
  if (due.length > batch.length) return 0;

  const times = (await readItems(outbox)).flatMap((item) => dueAt(item, askedAt) ?? []);
  if (!readError?.stuck && (await hasRepeatsNow())) times.push(Date.now() + waitMs);
  await finishSweepRequests(outbox, names, times.length > 0 ? request : undefined);
  return times.length > 0 ? Math.max(Math.max(Math.min(...times), trouble?.until ?? 0) - Date.now(), 1) : null;
}
