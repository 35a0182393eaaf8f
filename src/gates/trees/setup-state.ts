import { join } from 'node:path';
import { readJsonIfExists, writeJson } from '../../platform/files/files.js';
import type { TreeName } from './env.js';
import type { GateContext } from '../context.js';

/** What a tree has been set up for. It outlasts a step. */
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
    /** The part of that which may come from the source, and the tree that it came from. */
    built?: { tree: string; paths: string[] };
  };
}

const fileOf = (context: GateContext, tree: TreeName): string => join(context.runDir, `${tree}-setup.json`);

export async function readSetup(context: GateContext, tree: TreeName): Promise<SetupState> {
  return (await readJsonIfExists<SetupState>(fileOf(context, tree))) ?? { life: 0, used: false };
}

export function writeSetup(context: GateContext, tree: TreeName, state: SetupState): Promise<void> {
  return writeJson(fileOf(context, tree), { format: 1, ...state });
}
