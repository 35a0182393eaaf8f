import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import { UserError, hasCode } from '../platform/errors.js';
import { listFolder, writeJson } from '../platform/files/files.js';
import { readStored, unlessDamaged } from '../platform/files/stored.js';
import { remove } from '../platform/files/folders.js';
import { identify, isAlive, type ProcessIdentity } from '../platform/processes/processes.js';
import type { Story } from '../project/stories/schema.js';
import type { Choice } from './choice.js';
import type { Request } from './prompt.js';

/** How far the planning of one request has come. Each result is saved as soon as it is paid for or decided. */
export interface Progress {
  format: 1;
  request: Request;
  /** The commit that the agents read. */
  base: string;
  /** The process that is working on the draft, or last did. */
  owner: ProcessIdentity | undefined;
  /** The id of the task run for each role's turn, by the role's name. */
  taskRuns: Record<string, string | undefined>;
  choice?: Choice;
  pipeline?: string;
  conversation?: string;
  /** In the order in which they are built. An earlier release stored one story, and one id. */
  approved?: Story | Story[];
  /** The ids that were last tried, one for each story. The branches show whether the claim succeeded. */
  id?: string | string[];
}

/** A request on its way to becoming a committed story. Its folder is deleted once the story is committed. */
export class Draft {
  readonly dir: string;

  constructor(
    folder: string,
    readonly name: string,
    public progress: Progress,
  ) {
    this.dir = join(folder, name);
  }

  async save(news: Partial<Progress>): Promise<void> {
    this.progress = { ...this.progress, ...news };
    await writeJson(join(this.dir, 'draft.json'), this.progress);
  }

  get isOpenElsewhere(): boolean {
    const { owner } = this.progress;
    return owner !== undefined && owner.pid !== process.pid && isAlive(owner);
  }

  async take(): Promise<this> {
    if (this.isOpenElsewhere) {
      throw new UserError(`${this.name} is open in another command (process ${this.progress.owner?.pid}).`, {
        next: 'Go on there, or end that one first.',
      });
    }
    await this.save({ owner: identify(process.pid) });
    return this;
  }

  discard(): Promise<void> {
    return remove(this.dir);
  }
}

export const draftsDir = (homeDir: string, project: string): string => join(homeDir, 'drafts', project);

/** Uses the lowest free number, so that an agent CLI which asks whether to trust each new folder asks only once. */
export async function createDraft(folder: string, start: Pick<Progress, 'request' | 'base'>): Promise<Draft> {
  await mkdir(folder, { recursive: true });
  for (let number = 1; ; number++) {
    const draft = new Draft(folder, `draft-${number}`, { format: 1, ...start, owner: undefined, taskRuns: {} });
    try {
      await mkdir(draft.dir);
      return await draft.take();
    } catch (error) {
      if (!hasCode(error, 'EEXIST')) throw error;
    }
  }
}

export async function listDrafts(folder: string, report?: (problem: Error) => void): Promise<Draft[]> {
  const drafts: Draft[] = [];
  for (const name of await listFolder(folder)) {
    const file = join(folder, name, 'draft.json');
    const progress = await unlessDamaged(readStored<Progress>(file, 'Fix it, or move its folder away.'), report);
    if (progress) drafts.push(new Draft(folder, name, progress));
  }
  return drafts;
}
