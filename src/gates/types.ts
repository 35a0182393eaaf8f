import type { Config } from '../core/config.js';
import type { TestCase } from '../core/gates/tests.js';
import type { Mask } from '../core/mask.js';
import type { Cover } from '../core/outputs.js';
import type { GateName } from '../core/pipeline.js';
import type { Project, Workspace } from '../host/git/types.js';
import type { Env } from '../host/jobs/job.js';
import type { StepContext } from '../host/step.js';

/** Runs `work` while holding the repository's suite slot. */
export type SuiteSlot = <T>(work: () => Promise<T>) => Promise<T>;

/** What the gates work with. They know nothing of stories. */
export interface Lab {
  step: StepContext;
  workspace: Workspace;
  project: Project;
  config: Config;
  /** The person's environment, before `config.env`. */
  env: Env;
  /** STORYRUN_HOME. */
  homeDir: string;
  /** The run's private folder, for what must outlast a step, such as what the clone has been set up for. */
  runDir: string;
  /** Green results, shared by all runs of the project. */
  resultsDir: string;
  /** Unique to the run: the worktree's and the clone's STORYRUN_TREE_ID are made from it. */
  nonce: string;
  withSuiteSlot: SuiteSlot;
  /** For what is read from a report. A job's own output is masked as it is written. */
  mask?: Mask;
  /** Gives tests whose names differ from run to run the names that they have in the baseline. */
  rename?: (report: TestCase[]) => TestCase[];
}

export interface GateSettings {
  /** The gates to run. `change` and `scope` and `commit` are judged by the caller. */
  gates: GateName[];
  covers: Cover[];
  removesTests: string[];
  noFailingTest: string | undefined;
  /** The scope lets a stage change the source. */
  opensSource?: boolean;
  /** Work that changes no behaviour is red, and not just unproven. */
  needsFailingTest?: boolean;
  allowRed: boolean;
  /** The candidate brings the project's first suite. Nothing is run on the base, and no failure is put down to it. */
  firstSuite?: boolean;
}
