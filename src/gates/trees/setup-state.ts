import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import type { GateContext } from '../context.js';
import { nameOfTree, type TreeName } from './env.js';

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
    /** How long the setup took. */
    ms?: number;
  };
  /** What the build of `test_selection_command` left in the clone, while it is still there. */
  lastBuild?: { tree: string; paths: string[]; ms: number };
}

type Place = Pick<GateContext, 'runDir' | 'workspace'>;

const fileOf = (place: Place, tree: TreeName): string => join(place.runDir, `${nameOfTree(place, tree)}-setup.json`);

export async function readSetup(place: Place, tree: TreeName): Promise<SetupState> {
  return (await readJsonIfExists<SetupState>(fileOf(place, tree))) ?? { life: 0, used: false };
}

export function writeSetup(place: Place, tree: TreeName, state: SetupState): Promise<void> {
  return writeJson(fileOf(place, tree), { format: 1, ...state });
}
