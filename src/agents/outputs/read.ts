import { constants, statSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { isAbsolute, join, normalize } from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { hasCode } from '../../platform/errors.js';
import { MAX_OUTPUT_BYTES, checkOutputs, filesOf, type OutputFiles, type TurnOutputs } from './check.js';
import type { RequiredOutputs } from './required.js';

const NOT_PLAIN = { problem: 'is not a plain file' };

/** Reads a file that an agent made, whatever it put there. Undefined when there is none. */
export async function readOutput(path: string): Promise<OutputFiles[string] | undefined> {
  let file;
  try {
    // A link could pass off another turn's file as this turn's, and opening a FIFO would block for ever.
    file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined;
    if (hasCode(error, 'ELOOP')) return { problem: 'is a symbolic link; write the file itself' };
    if (hasCode(error, 'EACCES')) return { problem: 'may not be read; fix its permissions' };
    if (hasCode(error, 'ENXIO', 'EOPNOTSUPP')) return NOT_PLAIN;
    throw error;
  }
  try {
    const stats = await file.stat();
    if (!stats.isFile()) return NOT_PLAIN;
    if (stats.size > MAX_OUTPUT_BYTES) return { problem: `is larger than ${MAX_OUTPUT_BYTES / 1000} KB` };
    const { buffer, bytesRead } = await file.read(Buffer.alloc(stats.size), 0, stats.size, 0);
    // An invalid byte becomes U+FFFD. Refusing the file for it would cost a turn.
    return legacyHookDecode(buffer.subarray(0, bytesRead));
  } finally {
    await file.close();
  }
}

export function isFileIn(folder: string, path: string): boolean {
  if (isAbsolute(path) || normalize(path).startsWith('../')) return false;
  try {
    return statSync(join(folder, path)).isFile();
  } catch {
    return false;
  }
}

/** Reads the files that a turn left, and checks them against its required outputs. */
export async function readOutputs(
  required: RequiredOutputs,
  outputsDir: string,
  projectDir: string,
): Promise<TurnOutputs> {
  const files: OutputFiles = {};
  for (const name of filesOf(required)) {
    const content = await readOutput(join(outputsDir, name));
    if (content !== undefined) files[name] = content;
  }
  return checkOutputs(required, files, (path) => isFileIn(projectDir, path));
}
