import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import type { TreeName } from './env.js';
import type { GateContext } from '../context.js';

/** What a tree has been set up for. It is stored in the run's folder, so its keys must not change. */
export interface SetupState {
  /** Counts teardowns, so that a step that is entered again after one does not trust its earlier setup. */
  life: number;
  /** A setup has begun, so there may be something to tear down. */
  used: boolean;
  /** Absent while a setup is under way, and after one that failed. */
  ready?: {
    digest: string;
    /** What the setup left in the tree. */
    keep: string[];
    /** The paths in `keep` that may have been built from the source, and the tree that they were built from. */
    built?: { tree: string; paths: string[] };
  };
}

const fileOf = (runDir: string, tree: TreeName): string => join(runDir, `${tree}-setup.json`);

export async function readSetup({ runDir }: Pick<GateContext, 'runDir'>, tree: TreeName): Promise<SetupState> {
  return (await readJsonIfExists<SetupState>(fileOf(runDir, tree))) ?? { life: 0, used: false };
}

export function writeSetup({ runDir }: Pick<GateContext, 'runDir'>, tree: TreeName, state: SetupState): Promise<void> {
  return writeJson(fileOf(runDir, tree), { format: 1, ...state });
}
