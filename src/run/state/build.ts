import type { CheckResult, Contract, Scorecard, Spec } from '../../agents/outputs/build.js';
import type { GateResult } from '../../gates/proof.js';
import { digestOf } from '../../platform/text.js';

export type Phase =
  | 'plan'
  | 'approval'
  | 'draft'
  | 'review'
  | 'no-agreement'
  | 'start-over'
  | 'generate'
  | 'prove'
  | 'evaluate'
  | 'exhausted'
  | 'close'
  | 'end';

export interface SprintAttempt {
  number: number;
  /** With `pivot`, the attempt began again at the sprint's start. */
  start: 'first' | 'iterate' | 'pivot';
  gates: Pick<GateResult, 'gate' | 'status' | 'summary'>[];
  /** The checks' output is kept only for the latest attempt. */
  checks: Pick<CheckResult, 'sprint' | 'name' | 'passed' | 'passedBefore'>[];
  /** The sprint's start, when the gates and checks ran. Release 0.1.0 stored neither this nor the next two. */
  base?: string;
  /** The gates' warnings, in the order in which the judges' answers number them. */
  warnings?: string[];
  /** The ids of the base's tests whose expectation has changed. */
  expectations?: string[];
  /** The scorecards by the name of the stage that gave them. */
  scorecards: Record<string, Scorecard>;
  /** Set once it is decided. `scores` is null when no evaluator was paid. */
  result?: { passed: boolean; scores: Record<string, number> | null; feedback: string[] };
}

export interface Sprint {
  /** The sprint's number in the project, which names its documents. */
  number: number;
  title: string;
  description?: string;
  criteria: string[];
  status: 'planned' | 'under-way' | 'passed' | 'failed';
  /** The critic's objections, round by round. */
  rounds: string[][];
  contract: Contract | null;
  /** Set when the contract is frozen. */
  frozen: { by: 'agreement' | 'person' | 'setting' } | null;
  attempts: SprintAttempt[];
  /** How many attempts came before the present allowance. */
  allowanceFrom: number;
  /** Where its code is: on the build's branch, or on `sideBranch`. */
  commit?: string;
  sideBranch?: string;
}

export interface BuildState {
  phase: Phase;
  /** The commit that the build started from. The run's `base` is the present sprint's start. */
  origin: string;
  /** It works in the person's checkout. */
  inPlace: boolean;
  /**
   * Release 0.1.0 began it, so its contracts and prompts know of no waiver or tie. The lack of a failing test, or of a
   * criterion for a changed expectation, is then only unproven.
   */
  isLenient?: boolean;
  /** The number that its first sprint takes. */
  firstSprint: number;
  spec: Spec | null;
  /** What the person asked to have changed in the spec, oldest first. */
  changes: string[];
  sprints: Sprint[];
  /** Which of `sprints` is under way. */
  at: number;
  /** The checks on the latest candidate. */
  evidence: CheckResult[];
}

export const newBuild = (start: Pick<BuildState, 'origin' | 'inPlace' | 'firstSprint'>): BuildState => ({
  ...start,
  phase: 'plan',
  spec: null,
  changes: [],
  sprints: [],
  at: 0,
  evidence: [],
});

export const sprintOf = (build: BuildState | undefined): Sprint | undefined =>
  build && !['plan', 'approval', 'end'].includes(build.phase) ? build.sprints[build.at] : undefined;

export const hasPassed = ({ sprints }: BuildState): boolean =>
  sprints.length > 0 && sprints.every(({ status }) => status === 'passed');

/** The name puts it beside the build's branch, since git cannot keep a branch under another. */
export const sideBranchOf = (branch: string, sprint: Sprint): string => `${branch}-sprint-${sprint.number}`;

export const contractDigest = ({ contract }: Sprint): string => digestOf(JSON.stringify(contract));
