// Who may run a repository's whole suite now. Times are kept as durations, so that the slot can leave out a sleep.

export const SUITE_SLOT_WORKFLOW = 'suiteSlot';
/** Updates, not signals: the asker needs an answer, and a malformed one is rejected before it enters the history. */
export const ASK_UPDATE = 'ask';
export const LEAVE_UPDATE = 'leave';

/** The slot looks at the clock at least this often. A longer gap is a sleep, or a time without a worker. */
export const TICK_MS = 10_000;
/** How long a holder or a waiter keeps its place without asking again. */
export const LEASE_MS = 30_000;
export const MAX_PLACES = 200;

const PATIENCE_FACTOR = 3;
const LEAST_PATIENCE_MS = 60_000;
const PATIENCE_WITHOUT_TIMES_MS = 15 * 60_000;
const TIMES_KEPT = 5;

interface Place {
  id: string;
  leaseMs: number;
  /** How long it has held the slot, or has been first in line. */
  forMs: number;
}

export interface Slot {
  holders: Place[];
  waiters: Place[];
}

export interface Ask {
  id: string;
  slots: number;
  patienceMs: number;
  leaseMs: number;
  /** Its suite is under way, so it holds the slot whoever else does. */
  running: boolean;
}

export type Answer = 'go' | 'go-ahead' | 'wait';

export const isEmpty = ({ holders, waiters }: Slot): boolean => holders.length + waiters.length === 0;

const isId = (value: unknown): boolean => typeof value === 'string' && /^[\w-]{1,64}$/.test(value);
const isWithin = (value: unknown, most = Number.MAX_SAFE_INTEGER): boolean =>
  typeof value === 'number' && value >= 0 && value <= most;

export function isAsk(value: unknown): value is Ask {
  const { id, slots, patienceMs, leaseMs, running } = (value ?? {}) as Partial<Ask>;
  return (
    isId(id) && isWithin(slots) && isWithin(patienceMs) && isWithin(leaseMs, LEASE_MS) && typeof running === 'boolean'
  );
}

/** Any local client can start the workflow, so what it starts from is checked too. */
export function slotFrom(value: unknown): Slot {
  const isPlace = (place?: Place): boolean =>
    isId(place?.id) && isWithin(place?.leaseMs, LEASE_MS) && isWithin(place?.forMs);
  const places = (list: unknown): Place[] => (Array.isArray(list) ? list.filter(isPlace).slice(0, MAX_PLACES) : []);
  const { holders, waiters } = (value ?? {}) as Partial<Slot>;
  return { holders: places(holders), waiters: places(waiters) };
}

export function afterTime({ holders, waiters }: Slot, gapMs: number): Slot {
  const ms = Math.min(Math.max(gapMs, 0), TICK_MS);
  const aged = (places: Place[], counted: number): Place[] =>
    places
      .map(({ id, leaseMs, forMs }, at) => ({ id, leaseMs: leaseMs - ms, forMs: at < counted ? forMs + ms : 0 }))
      .filter(({ leaseMs }) => leaseMs > 0);
  return { holders: aged(holders, Infinity), waiters: aged(waiters, 1) };
}

export function leave({ holders, waiters }: Slot, id: unknown): Slot {
  const isOther = (place: Place): boolean => place.id !== id;
  return { holders: holders.filter(isOther), waiters: waiters.filter(isOther) };
}

/** Asking again renews a place and never makes a second one. */
export function ask(slot: Slot, { id, slots, patienceMs, leaseMs, running }: Ask): { slot: Slot; answer: Answer } {
  const isMine = (place: Place): boolean => place.id === id;
  const renewed = (places: Place[]): Place[] => places.map((place) => (isMine(place) ? { ...place, leaseMs } : place));
  if (slot.holders.some(isMine)) return { slot: { ...slot, holders: renewed(slot.holders) }, answer: 'go' };

  const place = { id, leaseMs, forMs: 0 };
  const isKnown = slot.waiters.some(isMine);
  if (!isKnown && slot.holders.length + slot.waiters.length >= MAX_PLACES) return { slot, answer: 'go-ahead' };
  const waiters = isKnown ? renewed(slot.waiters) : [...slot.waiters, place];
  const position = waiters.findIndex(isMine);

  // Counted from the newest holder, so the one who goes ahead starts the next waiter's patience anew.
  const stuckMs = Math.max(slot.holders.at(-1)?.forMs ?? 0, waiters[0]?.forMs ?? 0);
  const hasRoom = running || position < slots - slot.holders.length;
  if (!hasRoom && (position > 0 || stuckMs < patienceMs)) return { slot: { ...slot, waiters }, answer: 'wait' };
  const taken = { holders: [...slot.holders, place], waiters: leave(slot, id).waiters };
  return { slot: taken, answer: hasRoom ? 'go' : 'go-ahead' };
}

/** `times` are the durations of the latest green suites. */
export function patienceFor(times: number[]): number {
  const usual = times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];
  return usual === undefined ? PATIENCE_WITHOUT_TIMES_MS : Math.max(PATIENCE_FACTOR * usual, LEAST_PATIENCE_MS);
}

export const withTimes = (times: number[], latest: number[]): number[] => [...times, ...latest].slice(-TIMES_KEPT);
