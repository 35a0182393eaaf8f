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

// The outbox holds a project's briefs and the state of their delivery. A brief is written once, and is pending until it
// has a receipt or a closure. Filing a brief is therefore one atomic write, and so is marking it as delivered.

/**
 * Records that an open brief's defect was found again. If its issue turns out to have been closed by then, `brief` is
 * filed.
 */
export interface Repeat {
  format: 1;
  at: number;
  brief: Brief;
}

/** The outbox's folders, by their stored names. Each holds one JSON file for a brief. */
interface OutboxFolders {
  briefs: Brief;
  queue: Delivery;
  receipts: Receipt;
  closed: Closure;
  sightings: Repeat;
  /** The stories that were planned from it and are not known to be merged. */
  fixes: { format: 1; stories: string[] };
}

/** `project` is the project's key in the home. */
export const outboxDir = (homeDir: string, project: string): string => join(homeDir, 'outbox', project);

/** Where the runs of `sync_command` for one brief keep their files. */
export const jobsDir = (outbox: string, key: string): string => join(outbox, 'jobs', key);

const fileOf = (outbox: string, folder: keyof OutboxFolders, key: string): string =>
  join(outbox, folder, `${key}.json`);

export async function readFrom<S extends keyof OutboxFolders>(
  outbox: string,
  folder: S,
  key: string,
): Promise<OutboxFolders[S] | undefined> {
  return readStored<OutboxFolders[S]>(fileOf(outbox, folder, key));
}

export const writeTo = <S extends keyof OutboxFolders>(
  outbox: string,
  folder: S,
  key: string,
  value: OutboxFolders[S],
): Promise<void> => writeJson(fileOf(outbox, folder, key), value);
export const removeFrom = (outbox: string, folder: keyof OutboxFolders, key: string): Promise<void> =>
  rm(fileOf(outbox, folder, key), { force: true });
export const keysIn = async (outbox: string, folder: keyof OutboxFolders): Promise<string[]> =>
  (await listFolder(join(outbox, folder))).flatMap((name) => /^([a-z0-9-]+)\.json$/.exec(name)?.[1] ?? []);

/** Reads a brief, whether open or closed. `key` is checked, since it may be anything that a person typed. */
export async function readBrief(outbox: string, key: string): Promise<Brief | undefined> {
  return /^[a-z0-9-]{1,100}$/.test(key) ? readFrom(outbox, 'briefs', key) : undefined;
}

/**
 * A Markdown brief's own file says whether it is closed. The outbox keeps a copy of that, in case git cleans the files
 * away.
 */
async function withStateOfFile(outbox: string, item: Item, filed: Receipt): Promise<Item> {
  const { key } = item.brief;
  const root = locationFor(outbox)?.root;
  const address = root && filed.reference ? join(root, filed.reference) : (filed.address ?? '');
  const receipt = { ...filed, address };
  if (item.closure && item.closure.by !== 'tracker') return { ...item, receipt };

  const state = await stateOfFile(address);
  if (state === 'folder-gone' && !item.closure) {
    await removeFrom(outbox, 'receipts', key);
    return { ...item, receipt: undefined };
  }
  const closure =
    state === 'open' ? undefined : (item.closure ?? ({ format: 1, by: 'tracker', at: Date.now() } as const));
  if (closure !== item.closure)
    await (closure ? writeTo(outbox, 'closed', key, closure) : removeFrom(outbox, 'closed', key));
  return { ...item, receipt, closure };
}

export async function readItem(outbox: string, key: string): Promise<Item | undefined> {
  const brief = await readBrief(outbox, key);
  if (!brief) return undefined;
  // A damaged delivery or receipt is ignored, since the next sweep then looks for the brief in the tracker. A damaged
  // closure still shows that the brief was closed.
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

/** A brief that cannot be read is reported and skipped, so that it does not hold up the others. */
export async function readItems(outbox: string, report: (problem: string) => void = () => {}): Promise<Item[]> {
  const items: Item[] = [];
  for (const key of await keysIn(outbox, 'briefs')) {
    const item = await readItem(outbox, key).catch((error: unknown) =>
      error instanceof UserError ? void report(messageOf(error)) : Promise.reject(error),
    );
    if (item) items.push(item);
  }
  return items;
}

/** Includes briefs that are not delivered yet. An issue on a forge counts as open or closed as it was last seen. */
export const openBriefs = async (outbox: string): Promise<Brief[]> =>
  (await readItems(outbox)).flatMap(({ brief, closure }) => (closure ? [] : brief));

const queueing = new Mutex();

/**
 * Adds a brief and returns its key. A duplicate of an open brief gets that one's key, and a defect that is back after
 * its brief was closed gets a new key.
 */
export function queueBrief(outbox: string, brief: Brief): Promise<string> {
  return queueing.runExclusive(async () => {
    for (let nth = 1; ; nth++) {
      const key = nth === 1 ? brief.key : `${brief.key}-${nth}`;
      if (await createJson(fileOf(outbox, 'briefs', key), { ...brief, key })) return key;
      const old = await unlessDamaged(readItem(outbox, key));
      if (!old) continue;
      const { nonce, finding } = old.brief.origin;
      if (nonce === brief.origin.nonce && finding === brief.origin.finding) return key;
      // The titles are compared, since an agent may give two defects the same slug, and so the same key.
      if (!old.closure && hasTitleOf(brief, old.brief)) return key;
    }
  });
}

export async function markFiled(outbox: string, key: string, ticket: Ticket): Promise<void> {
  await writeTo(outbox, 'receipts', key, { format: 1, ...ticket, at: Date.now() });
  await removeFrom(outbox, 'queue', key);
}

/** Closes a brief because a person said so, or its story was merged. If it has not been delivered yet, it never will be. */
export async function closeBrief(
  outbox: string,
  { brief, receipt }: Item,
  by: Closure['by'] = 'person',
): Promise<void> {
  const isInFile = receipt?.tracker === 'markdown' && (await closeFile(receipt.address ?? ''));
  await writeTo(outbox, 'closed', brief.key, { format: 1, by: isInFile ? 'tracker' : by, at: Date.now() });
}
