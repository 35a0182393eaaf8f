import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { UserError, messageOf } from '../../platform/errors.js';
import { createJson, listFolder, writeJson } from '../../platform/files/files.js';
import { DamagedFile, readStored, unlessDamaged } from '../../platform/files/stored.js';
import { hasTitleOf } from '../../run/findings/identity.js';
import { locationFor } from '../../run/folder/project-location.js';
import type { Brief } from '../brief.js';
import type { Closure, Delivery, Item, Receipt, Ticket } from '../delivery.js';
import { closeFile, stateOfFile } from './backlog-file.js';

// A brief is written once, and is in the queue for as long as it has neither a receipt nor a closure. So filing is one
// atomic write, and so is the proof of delivery.

/** An open brief's defect was found again. If its issue turns out to have been closed by then, this one is filed. */
export interface Sighting {
  format: 1;
  at: number;
  brief: Brief;
}

interface Shelves {
  briefs: Brief;
  queue: Delivery;
  receipts: Receipt;
  closed: Closure;
  sightings: Sighting;
}

/** One project's outbox. `project` is its key in the home. */
export const outboxDir = (homeDir: string, project: string): string => join(homeDir, 'outbox', project);

const fileOf = (outbox: string, shelf: keyof Shelves, key: string): string => join(outbox, shelf, `${key}.json`);

export async function readFrom<S extends keyof Shelves>(
  outbox: string,
  shelf: S,
  key: string,
): Promise<Shelves[S] | undefined> {
  return readStored<Shelves[S]>(fileOf(outbox, shelf, key));
}

export const putOn = <S extends keyof Shelves>(
  outbox: string,
  shelf: S,
  key: string,
  value: Shelves[S],
): Promise<void> => writeJson(fileOf(outbox, shelf, key), value);
export const takeOff = (outbox: string, shelf: keyof Shelves, key: string): Promise<void> =>
  rm(fileOf(outbox, shelf, key), { force: true });
export const keysOn = async (outbox: string, shelf: keyof Shelves): Promise<string[]> =>
  (await listFolder(join(outbox, shelf))).flatMap((name) => /^([a-z0-9-]+)\.json$/.exec(name)?.[1] ?? []);

/** Open or closed. `key` may be anything that a person typed. */
export async function readBrief(outbox: string, key: string): Promise<Brief | undefined> {
  return /^[a-z0-9-]{1,100}$/.test(key) ? readFrom(outbox, 'briefs', key) : undefined;
}

/** A Markdown brief's file says whether it is closed. That is noted here, for when git has cleaned the files away. */
async function withStateOfFile(outbox: string, item: Item, filed: Receipt): Promise<Item> {
  const { key } = item.brief;
  const root = locationFor(outbox)?.root;
  const address = root && filed.reference ? join(root, filed.reference) : (filed.address ?? '');
  const receipt = { ...filed, address };
  if (item.closure?.by === 'person') return { ...item, receipt };

  const state = await stateOfFile(address);
  if (state === 'folder-gone' && !item.closure) {
    await takeOff(outbox, 'receipts', key);
    return { ...item, receipt: undefined };
  }
  const closure =
    state === 'open' ? undefined : (item.closure ?? ({ format: 1, by: 'tracker', at: Date.now() } as const));
  if (closure !== item.closure)
    await (closure ? putOn(outbox, 'closed', key, closure) : takeOff(outbox, 'closed', key));
  return { ...item, receipt, closure };
}

export async function readItem(outbox: string, key: string): Promise<Item | undefined> {
  const brief = await readBrief(outbox, key);
  if (!brief) return undefined;
  // Without the first two, the next sweep looks for the brief in the tracker. That there is a third says enough.
  const [delivery, receipt, closure] = await Promise.all([
    unlessDamaged(readFrom(outbox, 'queue', key)),
    unlessDamaged(readFrom(outbox, 'receipts', key)),
    readFrom(outbox, 'closed', key).catch((error: unknown): Closure => {
      if (error instanceof DamagedFile) return { format: 1, by: 'person', at: Date.now() };
      throw error;
    }),
  ]);
  const item = { brief, delivery, receipt, closure };
  return receipt?.tracker === 'markdown' ? withStateOfFile(outbox, item, receipt) : item;
}

/** A brief that cannot be read is left where it is, and holds up no other. */
export async function readItems(outbox: string, report: (problem: string) => void = () => {}): Promise<Item[]> {
  const items: Item[] = [];
  for (const key of await keysOn(outbox, 'briefs')) {
    const item = await readItem(outbox, key).catch((error: unknown) =>
      error instanceof UserError ? void report(messageOf(error)) : Promise.reject(error),
    );
    if (item) items.push(item);
  }
  return items;
}

/** Delivered or not. An issue on GitHub counts as the last sweep saw it. */
export const openBriefs = async (outbox: string): Promise<Brief[]> =>
  (await readItems(outbox)).flatMap(({ brief, closure }) => (closure ? [] : brief));

const queueing = new Mutex();

/** One identity makes one entry, and a defect that is back after its brief was closed gets a new one. Returns the key. */
export function queueBrief(outbox: string, brief: Brief): Promise<string> {
  return queueing.runExclusive(async () => {
    for (let nth = 1; ; nth++) {
      const key = nth === 1 ? brief.key : `${brief.key}-${nth}`;
      if (await createJson(fileOf(outbox, 'briefs', key), { ...brief, key })) return key;
      const old = await unlessDamaged(readItem(outbox, key));
      if (!old) continue;
      const { nonce, finding } = old.brief.origin;
      if (nonce === brief.origin.nonce && finding === brief.origin.finding) return key;
      // An agent may give two defects one slug, and so one key.
      if (!old.closure && hasTitleOf(brief, old.brief)) return key;
    }
  });
}

/** `brief` repeats the one under `key`, which is open as far as this machine knows. */
export async function noteRepeat(outbox: string, key: string, brief: Brief): Promise<void> {
  if ((await unlessDamaged(readFrom(outbox, 'receipts', key)))?.tracker !== 'github') return;
  await putOn(outbox, 'sightings', key, { format: 1, at: Date.now(), brief });
}

export async function markFiled(outbox: string, key: string, ticket: Ticket): Promise<void> {
  await putOn(outbox, 'receipts', key, { format: 1, ...ticket, at: Date.now() });
  await takeOff(outbox, 'queue', key);
}

/** By a person's word. One that has not been delivered never will be. */
export async function closeBrief(outbox: string, { brief, receipt }: Item): Promise<void> {
  const isInFile = receipt?.tracker === 'markdown' && (await closeFile(receipt.address ?? ''));
  await putOn(outbox, 'closed', brief.key, { format: 1, by: isInFile ? 'tracker' : 'person', at: Date.now() });
}
