import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Pace } from '../forge/github/api.js';
import { TrackerError } from '../outbound/errors.js';
import { messageOf } from '../platform/errors.js';
import { unlessDamaged } from '../platform/files/stored.js';
import { oneLine } from '../platform/text.js';
import type { TrackerSettings } from '../project/config/tracker.js';
import { NOT_TRIED, afterFailure, dueAt, type Delivery, type Item } from './delivery.js';
import {
  ALL_WELL,
  readOrders,
  readTrackerState,
  retireOrders,
  saveTrackerState,
  type Order,
  type TrackerState,
} from './outbox/orders.js';
import { keysOn, markFiled, putOn, queueBrief, readFrom, readItems, takeOff } from './outbox/store.js';
import { commandTracker } from './trackers/command.js';
import { githubTracker } from './trackers/github.js';
import { markdownTracker } from './trackers/markdown.js';
import type { Tracker } from './trackers/tracker.js';

type Access = Pick<Order, 'settings' | 'env'>;

/** The sweeps of one attempt to deliver, in which no brief is tried twice. */
export interface Round {
  startedAt: number;
  /** How long a brief that fails has to wait. */
  waitMs: number;
}

const jobsDir = (outbox: string, key: string): string => join(outbox, 'jobs', key);

const asTrackerError = (error: unknown): TrackerError =>
  error instanceof TrackerError
    ? error
    : new TrackerError(oneLine(messageOf(error), 500), { stuck: true, unknown: true });

async function openTracker(outbox: string, { settings, env }: Access, pace?: Pace): Promise<Tracker> {
  if (settings.tracker === 'github') return githubTracker(settings, env, pace);
  if (settings.tracker === 'command') return commandTracker(settings, env, (key) => jobsDir(outbox, key));
  return markdownTracker(settings);
}

/** Each step is on file before the next is taken, so that a sweep may die anywhere. Throws what stopped it. */
async function deliver(outbox: string, tracker: Tracker, item: Item): Promise<void> {
  const { brief } = item;
  const save = (changes: Partial<Delivery>): Promise<void> =>
    putOn(outbox, 'queue', brief.key, (item.delivery = { ...NOT_TRIED, ...item.delivery, ...changes }));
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

/** Learns which issues have been closed or reopened, and files a defect that was seen again after its issue closed. */
async function catchUp(outbox: string, tracker: Tracker, items: Item[], sighted: string[]): Promise<void> {
  for (const {
    brief: { key },
    receipt,
    closure,
  } of items) {
    if (!receipt) continue;
    const at = closure?.by === 'person' ? undefined : await tracker.closedAt?.(receipt, !closure);
    if (at === null && closure) await takeOff(outbox, 'closed', key);
    if (typeof at === 'number') await putOn(outbox, 'closed', key, { format: 1, by: 'tracker', at });

    if (!sighted.includes(key)) continue;
    const sighting = await unlessDamaged(readFrom(outbox, 'sightings', key));
    const closedAt = at === undefined ? closure?.at : at;
    if (sighting && typeof closedAt === 'number' && closedAt <= sighting.at) await queueBrief(outbox, sighting.brief);
    await takeOff(outbox, 'sightings', key);
  }
}

const onGitHub = (items: Item[]): Item[] => items.filter(({ receipt }) => receipt?.tracker === 'github');

/** Whether a defect with an issue was seen again. That of a damaged brief cannot be dealt with, and does not count. */
export const hasSightings = async (outbox: string, { tracker }: TrackerSettings, items: Item[]): Promise<boolean> =>
  tracker === 'github' &&
  (await keysOn(outbox, 'sightings')).some((key) => onGitHub(items).some(({ brief }) => brief.key === key));

/** The part of a sweep that only reads GitHub. It leaves sightings to a sweep, which can deliver what comes of them. */
export async function readClosures(outbox: string, access: Access): Promise<void> {
  const filed = onGitHub(await readItems(outbox));
  if (filed.length === 0 || (await readTrackerState(outbox)).until > Date.now()) return;
  const trouble = await openTracker(outbox, access)
    .then((tracker) => catchUp(outbox, tracker, filed, []))
    .then(() => undefined, asTrackerError);
  await saveTrackerState(outbox, stateAfter(trouble));
}

const stateAfter = (trouble: TrackerError | undefined): TrackerState => ({
  format: 1,
  until: trouble?.until ?? 0,
  problem: trouble?.message ?? null,
});

/**
 * Delivers what is due in one outbox, by its newest order. Says how long until the next sweep: 0 when the round has
 * more, and null when nothing is pending. Only one may run at a time.
 */
export async function sweep(outbox: string, { startedAt, waitMs }: Round, pace?: Pace): Promise<number | null> {
  const { order, names } = await readOrders(outbox);
  if (!order) return null;
  const { settings, askedAt } = order;
  const known = settings.tracker === 'github' ? await readTrackerState(outbox) : ALL_WELL;
  let opening: Promise<Tracker> | undefined;
  const tracker = (): Promise<Tracker> => (opening ??= openTracker(outbox, order, pace));
  // Once the tracker as a whole has failed, it is asked nothing more in this sweep.
  let outage = known.until > Date.now() ? new TrackerError(known.problem ?? '', { until: known.until }) : undefined;

  let unread = outage;
  const filed = onGitHub(await readItems(outbox));
  const isSighted = (): Promise<boolean> => hasSightings(outbox, settings, filed);
  if (settings.tracker === 'github' && !outage && filed.length > 0 && (names.length > 0 || (await isSighted()))) {
    unread = await tracker()
      .then(async (opened) => catchUp(outbox, opened, filed, await keysOn(outbox, 'sightings')))
      .then(() => undefined, asTrackerError);
    if (unread?.general) outage = unread;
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
    await putOn(outbox, 'queue', item.brief.key, afterFailure(item.delivery ?? NOT_TRIED, error, now, waitMs));
  }

  const trouble = outage ?? unread;
  await saveTrackerState(outbox, stateAfter(trouble));
  if (due.length > batch.length) return 0;

  const times = (await readItems(outbox)).flatMap((item) => dueAt(item, askedAt) ?? []);
  if (!unread?.stuck && (await isSighted())) times.push(Date.now() + waitMs);
  await retireOrders(outbox, names, times.length > 0 ? order : undefined);
  return times.length > 0 ? Math.max(Math.max(Math.min(...times), trouble?.until ?? 0) - Date.now(), 1) : null;
}
