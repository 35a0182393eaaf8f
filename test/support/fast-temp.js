// The tests make thousands of small repositories and sync every state, which goes an eighth faster in memory.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

const MEMORY = '/dev/shm';
const ROOM_BYTES = 4e9;

/** In a container, /dev/shm is often tiny, or does not allow programs to run. */
function isUsable() {
  let folder;
  try {
    const { bavail, bsize } = statfsSync(MEMORY);
    folder = mkdtempSync(join(MEMORY, 'storyrun-'));
    writeFileSync(join(folder, 'probe'), '#!/bin/sh\n', { mode: 0o755 });
    return bavail * bsize > ROOM_BYTES && spawnSync(join(folder, 'probe')).status === 0;
  } catch {
    return false;
  } finally {
    if (folder) rmSync(folder, { recursive: true });
  }
}

/** Puts temporary files in memory, unless TMPDIR is already set. */
export function useFastTemp() {
  if (!process.env.TMPDIR && isUsable()) process.env.TMPDIR = MEMORY;
}
