// What a run's workflow, its activities and the commands say to each other through Temporal.
import type { Plan } from '../project/plan/plan.js';
import type { RemoteRequest, Signed } from './handle/remote-requests.js';
import type { Past, QueueDecision, Request, RunEvent } from './state/events.js';
import type { RunState } from './state/state.js';
import type { Status } from './state/status.js';
import { STEP_ACTIVITIES, type Step } from './state/steps.js';
import type { RunMemo } from './view/memo.js';

/** It only names the run, so starting a workflow grants nothing. The workflow's type is the state's `kind`. */
export interface RunInput {
  story: string;
  project: string;
  /** The workflow continues as new once its history has this many events. */
  maxHistory?: number;
  /** The signals that came while the run had no worker. */
  signals?: SignalName[];
}

export interface RunResult {
  status: Status;
  branch: string | null;
  commit: string | null;
}

/** Anyone may send these, so none takes a payload or waives anything. `sync` has the snapshot written again. */
export const SIGNALS = ['resume', 'pause', 'pause-now', 'cancel', 'capacity-back', 'sync'] as const;
export type SignalName = (typeof SIGNALS)[number];

/** Each takes a `SentRequest`, and answers with the revision that reflects it. */
export const UPDATES = ['resume', 'steer', 'approve', 'pause', 'cancel', 'reopen', 'refresh', 'abort-refresh', 'bind'];
/** Takes a signed `SentRequest`, and answers in the memo. Unlike an Update, it waits however long there is no worker. */
export const REQUEST_SIGNAL = 'request';
/** With this Update a stage's activity reports a turn that did not count, and gets the next turn. */
export const RERUN_UPDATE = 'rerun';

/**
 * A payload with a private part. The codec keeps that part in the run's folder, and gives Temporal only its digest. It
 * comes back only from there, so one that is present was written by the home's owner.
 */
export interface WithPrivate<T> {
  /** `run` is the workflow's id. */
  private?: T & { run: string };
  /** A local activity's input never leaves the worker, and so needs no file. */
  isLocal?: boolean;
}

export type AnyRequest = Request | RemoteRequest;

/** A request from this home names the run's `nonce`. One from another machine is `signed`, for one `execution`. */
export interface SentRequest extends WithPrivate<{
  id: string;
  request: AnyRequest;
  nonce?: string;
  /**
   * The request expires then, in epoch ms. A validator's refusal leaves no record, so a copy could otherwise be taken
   * later.
   */
  until?: number;
  execution?: string;
}> {
  signed?: Signed;
}

/** How a state's `requests` name one that was refused. */
export const asRefused = (id: string): string => `${id} refused`;

export interface Loaded {
  state: RunState;
  plan: Plan;
  /** The id of the execution that loaded it. A reset makes another with the same history. */
  execution: string;
  /** What earlier runs say of this one. It is set only for a run that has not begun. */
  past?: Past;
  /** The requests that were made while the workflow could not be reached. */
  requests: { id: string; request: Request }[];
  /** Whether the namespace has our search attributes. */
  searchAttributes: boolean;
  /** This names the workflow code and the run, so that a command can tell a workflow that it must replace. */
  version: string;
}

export interface StepInput {
  state: RunState;
  step: Step;
}

/** The private input and result of each activity that is no step. */
export interface Calls {
  /** `state` is passed after a call has failed as `Outdated`. */
  loadRun: [{ state?: RunState }, Loaded];
  saveSnapshot: [{ state: RunState; plan: Plan; before?: RunState; event?: RunEvent }, undefined];
  checkQueue: [{ state: RunState }, { ruling: QueueDecision } | undefined];
  /** Reads the plan that a request names, and masks its text. */
  readRequest: [{ state: RunState; id: string; request: AnyRequest }, { request: Request; plan?: Plan }];
  pushCheckpoint: [{ state: RunState }, { posted: RunMemo }];
  cancelWorkflow: [{ state: RunState }, undefined];
}

/** Binds an input to one call by one execution. The result names the same `ticket`. */
export interface Binding {
  activity: string;
  ticket: string;
  runId: string;
  /** The `execution` that `loadRun` returned. */
  execution?: string;
}

/** The types of failure that the two sides act on. */
export const FAILURES = {
  /** The snapshot is ahead of the history, or the workflow has been reset. */
  outdated: 'Outdated',
  refused: 'Refused',
  /** The workflow is ending, so the request is for the next execution. */
  closing: 'Closing',
  noSuchRun: 'NoSuchRun',
  leaseLost: 'LeaseLost',
} as const;

/** A stage of any other name has the general activity. */
export const STAGE_ACTIVITIES = new Map([
  ['implementer', 'runImplementer'],
  ['tester', 'runTester'],
  ['documenter', 'runDocumenter'],
  ['inspector', 'runInspector'],
  ['verifier', 'runVerifier'],
  ['adjudicator', 'runAdjudicator'],
  ['resolver', 'runResolver'],
  ['planner', 'runPlanner'],
  ['contract-author', 'runContractAuthor'],
  ['contract-critic', 'runContractCritic'],
  ['generator', 'runGenerator'],
  ['evaluator', 'runEvaluator'],
]);

export const activityOf = (step: Step): string =>
  (step.kind === 'turn' && STAGE_ACTIVITIES.get(step.stage)) || STEP_ACTIVITIES[step.kind];

export const inputOf = ({ id, where }: RunState): RunInput => ({
  story: id,
  project: where.root.split('/').at(-1) ?? '',
});

/** The type of a failure that only says "ask again". */
export const NOT_YET = 'NotYet';
