import type { TestedChange } from '../diff/read-change.js';
import { allOrFirstError } from './more-clones.js';
import type { Trial } from './trial.js';
import { tryVariant, type Variant } from './variant.js';

/**
 * Tracks what is left of `proof_budget_seconds`. It uses recorded times, so a step that is entered again makes the same
 * choices.
 */
export class Budget {
  /** Whether any trial was left out or cut short. */
  ranOut = false;

  constructor(
    private readonly change: TestedChange,
    private leftMs = change.context.config.proof_budget_seconds * 1000,
    /** How long each file took last time, and under no name the suite. */
    private readonly lastMs = new Map<string | undefined, number>([[undefined, change.suite.trial.ms]]),
  ) {}

  /** Does `work` in several clones at once. The budget is time on the clock, so only the longest counts. */
  async together<T>(
    clones: TestedChange[],
    work: (clone: TestedChange, share: Budget, at: number) => Promise<T>,
  ): Promise<T[]> {
    const { leftMs, lastMs } = this;
    const shares = clones.map((clone) => new Budget(clone, leftMs, new Map(lastMs)));
    const results = await allOrFirstError(clones.map((clone, at) => work(clone, shares[at]!, at)));
    this.leftMs = Math.min(...shares.map((share) => share.leftMs));
    this.ranOut ||= shares.some((share) => share.ranOut);
    for (const [file, ms] of shares.flatMap((share) => [...share.lastMs])) lastMs.set(file, ms);
    return results;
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
      if (!trial.isEarlier) this.leftMs -= trial.ms;
      if (trial.fault !== 'timeout') this.lastMs.set(variant.only, trial.ms);
      if (trial.fault !== 'timeout' || trial.ms < 0.9 * mayUse) return trial;
    }
    this.ranOut = true;
    return undefined;
  }
}
