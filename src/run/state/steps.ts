import type { Notes } from '../../agents/outputs/schemas.js';
import type { TurnAgent } from '../../agents/turn-report.js';

export interface TurnWork {
  kind: 'turn';
  stage: string;
  /** Set when this turn goes on with an earlier one's conversation, and so with its outputs folder. */
  resumes?: { conversation: string; outputsOf: number; countedUsd: number; by?: TurnAgent };
  /** What this turn has cost before an interruption, against its dollar cap. */
  spentUsd?: number;
  /** Why the stage runs again, as the agent is told. */
  situation?: string;
  /** Which of a task run's tasks it is. */
  task?: number;
  /** It works in the second worktree. */
  beside?: true;
  /** Another turn started with it, so each may spend half of what is left to the run. */
  sharesBudget?: boolean;
}

export type Work =
  | { kind: 'prepare' }
  | { kind: 'baseline' }
  | TurnWork
  /** Deals with a stage's stray edits. `then` is the position in the pipeline to go on from, if not the next.
   * `undoAll` does not ask whether the work depends on them. */
  | { kind: 'confine'; stage: string; notes: Notes; then?: number; undoAll?: true }
  /** Brings the edits of a stage that worked beside another into the worktree. `then` is as for `confine`. */
  | { kind: 'join'; stage: string; then?: number }
  /** Runs the project's checks on the work of `stage`, and of the `others` that ended with it. */
  | { kind: 'check-stage'; stage: string; others: string[] }
  /** Puts edits that were undone back into the worktree, as it is or as it was at `onto`. */
  | { kind: 'put-back'; onto?: string; edits: { tree: string; paths: string[] }[] }
  /** Moves a completed story onto its new base. With `back`, it restores the story as it was delivered. */
  | { kind: 'move'; back?: 'aborted' | 'emptied' }
  | { kind: 'candidate' }
  | { kind: 'gates' }
  | { kind: 'check' }
  | { kind: 'start-over' }
  | { kind: 'close-sprint'; isLast?: boolean }
  | { kind: 'file' }
  | { kind: 'deliver' }
  | { kind: 'finish' }
  | { kind: 'save' };

/** `id` is never used twice in a run. It names the step's folder, and so its jobs. */
export type Step<W extends Work = Work> = W & { id: number };
export type StepOf<K extends Work['kind']> = Step<Extract<Work, { kind: K }>>;

export const STEP_ACTIVITIES = {
  prepare: 'prepareWorktree',
  baseline: 'checkBase',
  turn: 'runStage',
  confine: 'checkStrayEdits',
  join: 'joinEdits',
  'check-stage': 'checkStageWork',
  'put-back': 'putBackEdits',
  move: 'moveOntoBase',
  candidate: 'makeCandidate',
  gates: 'runGates',
  check: 'runChecks',
  'start-over': 'restartSprint',
  'close-sprint': 'commitSprint',
  file: 'fileFindings',
  deliver: 'deliver',
  finish: 'finish',
  save: 'saveWork',
} satisfies Record<Step['kind'], string>;
