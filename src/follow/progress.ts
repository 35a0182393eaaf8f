import { join } from 'node:path';
import { writeJson } from '../platform/files/files.js';
import { readStored, unlessDamaged } from '../platform/files/stored.js';

/**
 * What the worker remembers of a followed pull request. It can be lost: the run's state says what has been worked on,
 * and the marks on the forge say what has been answered.
 */
export interface Progress {
  format: 1;
  /** The keys of what has been dealt with. With them, a reply that somebody deletes is not posted again. */
  said: string[];
  /** Where the local branch and the remote's last agreed, and when. */
  agreed?: { commit: string; at: number };
  /** The delivery that the description and the commit status were last brought up to. */
  published?: string;
  /** A merge of the remote's commits that storyrun made on the local branch. */
  merge?: string;
}

const progressFile = (runDir: string): string => join(runDir, 'follow-progress.json');

export const readProgress = async (runDir: string): Promise<Progress> =>
  (await unlessDamaged(readStored<Progress>(progressFile(runDir)))) ?? { format: 1, said: [] };

export const saveProgress = (runDir: string, progress: Progress): Promise<void> =>
  writeJson(progressFile(runDir), progress, { mode: 0o600 });
