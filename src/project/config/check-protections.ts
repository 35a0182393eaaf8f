import { join } from 'node:path';
import { entryAt } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import type { Project } from '../../platform/git/types.js';
import { cleanPattern } from '../../platform/files/patterns.js';
import type { Path, Reading } from '../../platform/yaml/problem.js';
import { pathEntries } from '../stories/path-entry.js';
import { unmatchedProtection } from './protections.js';

function isThere(root: string, path: string): boolean {
  try {
    return entryAt(join(root, cleanPattern(path))) !== undefined;
  } catch {
    return false; // A sentence can be too long for a file's name.
  }
}

/** Adds a problem to `reading` for each item of the list at `key` that is meant to protect files and matches none. */
export async function checkProtections({ root }: Project, reading: Reading<unknown>, key: Path): Promise<void> {
  const written = key.reduce((value, step) => (value as Record<PropertyKey, unknown>)?.[step], reading.asWritten);
  let files: Promise<string[]> | undefined;
  for (const [at, item] of (Array.isArray(written) ? (written as string[]) : []).entries()) {
    for (const { path } of pathEntries(item).filter(({ path }) => !isThere(root, path))) {
      // Ignored files count, such as `.env`. An ignored folder is one entry.
      files ??= Git.at(root).records(['ls-files', '-z', '--cached', '--others', '--directory']);
      const idle = unmatchedProtection(item, path, await files);
      const problems = idle?.isMisread ? reading.errors : reading.warnings;
      if (idle) problems.push({ line: reading.lineOf([...key, at]), message: idle.message });
    }
  }
}
