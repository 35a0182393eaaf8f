import { digestOf } from '../../platform/text.js';
import type { TestedChange } from '../diff/read-change.js';
import { commitOf } from '../trees/clone.js';
import { tryFile, trySuite } from './run-trial.js';
import { passesExcept, type Trial } from './trial.js';

/** A run of the tests on an altered copy of the code, such as the base with the new tests. */
export interface Variant {
  /** Any text that describes the tree and is unique within the step. The job's label is made from it. */
  name: string;
  tree: () => Promise<string>;
  note: string;
  /** Runs this file alone, in place of the suite. */
  only?: string;
  afresh?: boolean;
  timeoutMs?: number;
}

const SLOWDOWN = 10;
const MIN_TIMEOUT_MS = 120_000;

const labelOf = (name: string): string => `${/^[a-z-]*/.exec(name)![0]}-${digestOf(name).slice(0, 10)}`;

export async function tryVariant(
  { context, base, suite }: TestedChange,
  { name, tree, only, ...options }: Variant,
): Promise<Trial> {
  const commit = await commitOf(context, labelOf(name), base, tree);
  // Tests on code that they were not written for may never end.
  const limit = suite.trial.ms > 0 ? Math.max(MIN_TIMEOUT_MS, SLOWDOWN * suite.trial.ms) : Infinity;
  const timeoutMs = Math.min(limit, options.timeoutMs ?? Infinity);
  const all = { ...options, label: labelOf(`${name} ${only ?? ''}`), commit, timeoutMs };
  return only === undefined ? trySuite(context, all) : tryFile(context, only, all);
}

/**
 * Tracks what is left of `proof_budget_seconds`. It uses recorded times, so a step that is entered again makes the same
 * choices.
 */
export class Budget {
  private readonly lastMs = new Map<string | undefined, number>();
  private leftMs: number;
  /** Whether any trial was left out or cut short. */
  ranOut = false;

  constructor(private readonly change: TestedChange) {
    this.leftMs = change.context.config.proof_budget_seconds * 1000;
    this.lastMs.set(undefined, change.suite.trial.ms);
  }

  /**
   * Returns undefined if there is not enough time left. With `share`, the trial must end before that share of the whole
   * budget is used.
   */
  async try(variant: Variant, share = 1): Promise<Trial | undefined> {
    const mayUse = this.leftMs - (1 - share) * this.change.context.config.proof_budget_seconds * 1000;
    if (mayUse > (this.lastMs.get(variant.only) ?? 0)) {
      const trial = await tryVariant(this.change, {
        ...variant,
        timeoutMs: Math.min(mayUse, variant.timeoutMs ?? Infinity),
      });
      this.leftMs -= trial.ms;
      if (trial.fault !== 'timeout') this.lastMs.set(variant.only, trial.ms);
      if (trial.fault !== 'timeout' || trial.ms < 0.9 * mayUse) return trial;
    }
    this.ranOut = true;
    return undefined;
  }
}

export function tryAlone(change: TestedChange, commit: string, path: string): Promise<Trial> {
  const tree = (): Promise<string> => change.context.workspace.treeOf(commit);
  return tryVariant(change, { name: `alone ${commit}`, tree, note: `Running ${path} alone`, only: path });
}

export const passesAlone = async (change: TestedChange, commit: string, path: string): Promise<boolean> =>
  passesExcept(await tryAlone(change, commit, path), change.suite.excused);
