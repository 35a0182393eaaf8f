import { lstat } from 'node:fs/promises';
import { join } from 'node:path';
import { listFolder, orIfMissing } from '../../platform/files/files.js';
import type { Mask } from '../../platform/secrets/mask.js';
import { maskFile } from '../folder/secrets.js';

/** An output file that is larger than this is neither read nor kept. */
const MAX_OUTPUT_BYTES = 5_000_000;

/**
 * Masks the secrets in an agent's output files. This must happen before anything reads them, because the state,
 * reports, backlog items and later prompts are made from them.
 */
export async function maskOutputs(mask: Mask, dir: string): Promise<void> {
  if (mask.secrets.length === 0 || !(await orIfMissing(lstat(dir), null))?.isDirectory()) return;
  for (const path of (await listFolder(dir)).map((name) => join(dir, name))) {
    const stats = await orIfMissing(lstat(path), null);
    // One that its owner may not read is reported as an invalid output.
    if (stats?.isFile() && stats.size <= MAX_OUTPUT_BYTES && stats.mode & 0o400) await maskFile(mask, path);
  }
}
