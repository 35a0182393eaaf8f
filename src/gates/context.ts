import type { App, AppCheck } from '../project/app-checks.js';
import type { Cover } from '../agents/outputs/schemas.js';
import type { Project, Workspace } from '../platform/git/types.js';
import type { StepJobs } from '../platform/jobs/step.js';
import type { Env } from '../platform/processes/variables.js';
import type { Mask } from '../platform/secrets/mask.js';
import type { Config } from '../project/config/schema.js';
import type { TestCase } from './reports/test-case.js';

/** Runs `work` while holding the repository's suite slot. */
export type SuiteSlot = <T>(work: () => Promise<T>) => Promise<T>;

/** What the gates work with. It holds nothing of a run's state, so they can judge any commit. */
export interface GateContext {
  step: StepJobs;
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
  /** By default, the cores that are idle. */
  freeCores?: () => number;
  /** Hides secrets in what is read from a report. A job's own output is masked as it is written. */
  mask?: Mask;
  /** Gives tests whose names differ from run to run the names that they have in the baseline. */
  rename?: (report: TestCase[]) => TestCase[];
}

export interface GateSettings {
  /** The names of the gates that are enabled. */
  gates: string[];
  covers: Cover[];
  /** How many criteria there are. One that no cover is about is shown as unproven. */
  criteria?: number;
  /** The story's own checks, and how to start the app for them. */
  checks?: AppCheck[];
  app?: App;
  removesTests: string[];
  /** What messages call the source of `removesTests`, where that is not a story. */
  waiverName?: string;
  noFailingTest?: string;
  /** The scope lets a stage change the source. */
  opensSource?: boolean;
  /** Work that changes no behaviour is red, and not just unproven. */
  needsFailingTest?: boolean;
  /** A change to the source that no test fails without is only unproven, and not red. */
  isLenient?: boolean;
  allowRed: boolean;
  /** The candidate brings the project's first suite. Nothing is run on the base, and no failure is put down to it. */
  firstSuite?: boolean;
}

/** What the later gates need to know of the base. */
export interface BaseFacts {
  base: string;
  /** The commands and variables that these facts come from. */
  digest: string;
  suite: 'green' | 'flaky' | 'red' | 'broken' | 'none';
  suiteMs?: number;
  tests?: TestCase[];
  failing: TestCase[];
  flaky: TestCase[];
  redChecks: string[];
  counters?: Record<string, number>;
}
