import { digestOf } from '../../platform/text.js';
import { commitOf } from '../trees/clone.js';
import { passesExcept, type Trial } from './trial.js';
import type { TestedChange } from '../diff/read-change.js';
import { tryFile, trySuite } from './run-trial.js';

/** The tests on a tree that is made for one question. */
export interface Variant {
  /** Says what the tree is, and is unique within the step; any text. */
  name: string;
  tree: () => Promise<string>;
  note: string;
  /** Runs this file alone, in place of the suite. */
  only?: string;
  afresh?: boolean;
  timeoutMs?: number;
}

const SLOWDOWN = 10;
const LEAST_PATIENCE_MS = 120_000;

const labelOf = (name: string): string => `${/^[a-z-]*/.exec(name)![0]}-${digestOf(name).slice(0, 10)}`;

export async function tryVariant(
  { context, base, suite }: TestedChange,
  { name, tree, only, ...options }: Variant,
): Promise<Trial> {
  const commit = await commitOf(context, labelOf(name), base, tree);
  // Tests on code that they were not written for may never end.
  const patience = suite.trial.ms > 0 ? Math.max(LEAST_PATIENCE_MS, SLOWDOWN * suite.trial.ms) : Infinity;
  const timeoutMs = Math.min(patience, options.timeoutMs ?? Infinity);
  const all = { ...options, label: labelOf(`${name} ${only ?? ''}`), commit, timeoutMs };
  return only === undefined ? trySuite(context, all) : tryFile(context, only, all);
}

/** What is left of `proof_budget_seconds`. It goes by recorded times, so a step entered again makes the same choices. */
export class Budget {
  private readonly lastMs = new Map<string | undefined, number>();
  private leftMs: number;
  /** Whether any trial was left out or cut short. */
  ranOut = false;

  constructor(private readonly change: TestedChange) {
    this.leftMs = change.context.config.proof_budget_seconds * 1000;
    this.lastMs.set(undefined, change.suite.trial.ms);
  }

  /** Undefined when the budget does not reach. With `share`, the trial has to fit in that part of the whole, counted from the start. */
  async try(variant: Variant, share = 1): Promise<Trial | undefined> {
    const mayUse = this.leftMs - (1 - share) * this.change.context.config.proof_budget_seconds * 1000;
    if (mayUse > (this.lastMs.get(variant.only) ?? 0)) {
      const trial = await tryVariant(this.change, { ...variant, timeoutMs: mayUse });
      this.leftMs -= trial.ms;
      if (trial.fault !== 'timeout') this.lastMs.set(variant.only, trial.ms);
      if (trial.fault !== 'timeout' || trial.ms < 0.9 * mayUse) return trial;
    }
    this.ranOut = true;
    return undefined;
  }
}

export async function passesAlone(change: TestedChange, commit: string, path: string): Promise<boolean> {
  const tree = (): Promise<string> => change.context.workspace.treeOf(commit);
  const trial = await tryVariant(change, { name: `alone ${commit}`, tree, note: `Running ${path} alone`, only: path });
  return passesExcept(trial, change.suite.excused);
}
