// The interface of a gate. Each gate has a folder of its own, and index.ts lists them.
import type { Change } from '../platform/git/change.js';
import type { Config } from '../project/config/schema.js';
import type { KnownGate } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import type { TestedChange } from './diff/read-change.js';
import type { GateResult, Proof } from './proof.js';
import type { Budget } from './trials/budget.js';

/** A gate is a check that the engine makes itself, and that no agent can overrule. */
export type Gate = CommitGate | TestGate;

interface GateDescription extends KnownGate {
  /** What must be true for the gate to be green. The agents that write read it in their prompt, after the name. */
  rule: string;
  /** Takes the place of `rule` for a story that lists no paths under `scope.modify`. */
  ruleWithoutScope?: string;
  /** What `doctor` says about this gate. `canRunOneFile` is true if `test_selection_command` was seen to work. */
  outlook?(config: Config, canRunOneFile: boolean): GateOutlook;
}

/** How much a gate will be able to show with a project's config. */
export interface GateOutlook {
  status: 'full' | 'partial' | 'none';
  message: string;
  /** What to configure so that it shows more. */
  next?: string;
}

export const GET_REPORT = 'Have test_command write JUnit XML, and name the file in test_report.';

/** Judges a commit as soon as it is made, and runs nothing. It applies to all work, whether or not a pipeline names it. */
export interface CommitGate extends GateDescription {
  kind: 'commit';
  judge(facts: CommitFacts): GateResult;
}

/** What the caller has found out about the commit. */
export interface CommitFacts {
  /** Everything that has changed since the work began. */
  changes: Change[];
  /** The work was delivered before, so `changes` start at that delivery. */
  isReopened: boolean;
  /** The changes of this commit, without those that a refresh carried over from the old base. */
  ownChanges: Change[];
  plan: Plan;
  /** The paths that were added to the story's scope during the work. */
  widenings: { path: string }[];
  /** What came of committing with the repository's hooks. */
  hooks: GateResult;
  /** The changed files that hold the value of a secret, with the names of those variables. */
  leaks: { path: string; names: string[] }[];
  delivery: {
    /** Files that the commit needs and lacks, and files that must not be on a branch. */
    faults: string[];
    lacksFile: boolean;
    /** What the agents wrote that is not in the commit. */
    leftOut: string[];
    warnings: string[];
  };
}

/** Judges the change once the suite has run on it, and may run more commands. It applies only where it is enabled. */
export interface TestGate<Found extends Findings = Findings> extends GateDescription {
  kind: 'test';
  /** A story's pipeline names its gates. A build has no such list, and runs the gates that set this. */
  inBuilds?: boolean;
  /** It runs single test files, and is judged a first time while the suite runs, so that those are done by its end. */
  looksAhead?: boolean;
  /**
   * The step may be entered again after a crash. Commands must therefore go through `trials/`, which records each
   * result under its label, and the labels must be the same each time.
   */
  judge(change: TestedChange, tools: GateTools): Promise<Found>;
  /** Optional trials that spend `proof_budget_seconds`. They run last, and only while no gate is red. */
  followUp?(change: TestedChange, found: Found, budget: Budget): Promise<Found>;
}

export interface GateTools {
  budget: Budget;
  /** What another gate has found. It is judged first if need be. Undefined if that gate is not enabled. */
  findingsOf<Found extends Findings>(gate: TestGate<Found>): Promise<Found | undefined>;
}

/** A gate's result, and what it adds to the proof. */
export interface Findings extends Partial<Omit<Proof, 'gates'>> {
  gate: GateResult;
  /** Each `path:line` whose type assertion was seen to fail. Such a line does not count as silencing a checker. */
  typeAssertions?: string[];
}
