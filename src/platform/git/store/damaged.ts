// Indexes, refs and loose objects are written without a sync, so a power cut can leave one empty or cut short. Git
// stops at a damaged one, and does without a missing one or makes it again.
import { createHash } from 'node:crypto';
import { readFileSync, readdirSync, rmSync } from 'node:fs';
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { entryAt, orIfMissing, unlessMissing } from '../../files/files.js';

const SHORTEST_ID = 40;

/** An index ends in the hash of all before it, which git itself does not check. */
function isWhole(index: Buffer): boolean {
  return Object.entries({ sha1: 20, sha256: 32 }).some(([algorithm, bytes]) =>
    createHash(algorithm).update(index.subarray(0, -bytes)).digest().equals(index.subarray(-bytes)),
  );
}

export async function dropDamagedIndex(file: string): Promise<void> {
  const index = await orIfMissing(readFile(file), undefined);
  if (index && !isWhole(index)) await rm(file, { force: true });
}

function filesIn(folder: string): { name: string; path: string; size: number }[] {
  const names = unlessMissing(() => readdirSync(folder, { recursive: true, encoding: 'utf8' })) ?? [];
  return names.flatMap((name) => {
    const entry = entryAt(join(folder, name));
    return entry?.isFile() ? { name, path: join(folder, name), size: entry.size } : [];
  });
}

/** A store keeps its objects whether or not a ref names them. */
export function dropDamagedRefs(storeDir: string): void {
  for (const { name, path, size } of filesIn(join(storeDir, 'refs')))
    if (size < SHORTEST_ID && !name.endsWith('.lock')) rmSync(path, { force: true });
}

/** Git never writes an object whose file is there. Without the indexes, the next snapshot makes those of the worktree again. */
export function dropEmptyObjects(storeDir: string): void {
  const empty = filesIn(join(storeDir, 'objects')).filter(
    ({ name, size }) => size === 0 && /^\w\w\/[0-9a-f]+$/.test(name),
  );
  if (empty.length === 0) return;
  const ids = new Set(empty.map(({ name }) => name.replace('/', '')));
  const refs = filesIn(join(storeDir, 'refs')).filter(({ path }) => ids.has(readFileSync(path, 'utf8').trim()));
  const indexes = readdirSync(storeDir).flatMap((name) => (name.endsWith('.index') ? join(storeDir, name) : []));
  for (const path of [...indexes, ...[...refs, ...empty].map(({ path }) => path)]) rmSync(path, { force: true });
}
