import type { FailedCheck } from '../../gates/checks/check-work.js';
import type { TurnWork } from './steps.js';

/** A check that fails, and the stage with whose work it began to. */
export type CheckFailure = FailedCheck & { since: string };

/** What is known of the project's checks on the writers' work. */
export interface StageChecks {
  /** For each stage whose work is still to be checked, the turn that would send it back. */
  waiting: TurnWork[];
  /** The tree that was checked last, and what failed on it. */
  tree?: string;
  failures: CheckFailure[];
  /** Each time that a stage was sent back since the last candidate, with the tree that it was sent back for. */
  sentBack: { stage: string; tree: string }[];
  /** The stage that has been sent back, until its turn is accepted. */
  fixing?: string;
}
