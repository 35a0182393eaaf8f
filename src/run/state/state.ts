import { z } from 'zod';
import type { Analysis } from '../../agents/outputs/analysis.js';
import type { Cover, Notes, Verdict } from '../../agents/outputs/schemas.js';
import type { GateResult, Proof } from '../../gates/proof.js';
import type { CommandTimes } from '../../platform/jobs/timed-commands.js';
import type { Dependency } from '../../project/stories/graph.js';
import type { LedgerEntry } from '../findings/ledger.js';
import type { PassKind } from '../findings/repair.js';
import type { BuildState } from './build.js';
import { STATE_FORMAT } from './format.js';
import type { Hold } from './hold.js';
import type {
  Dispute,
  DueStages,
  Move,
  PassRecord,
  Point,
  RefreshRecord,
  RulingRecord,
  StrayRecord,
  TurnRecord,
  Used,
  RoundRecord,
  Source,
} from './records.js';
import type { StageChecks } from './stage-checks.js';
import { STEP_ACTIVITIES, type Step, type StepOf, type TurnWork } from './steps.js';
import type { Usual } from './usual.js';

/** The pass under way, and what it takes to go back to the candidate that had passed. */
export interface CurrentPass {
  stages: string[];
  passed: Pick<RunState, 'tree' | 'candidate' | 'proof' | 'verdict' | 'covers'>;
  /**
   * These say how far the run was when the pass began: the messages judged, the findings, the turns and the findings
   * fixed.
   */
  heard: number;
  entries: number;
  turns: number;
  confirmed: string[];
  /** Why a stage could not finish it, while the stage beside that one was still at work. */
  givenUp?: string;
}

/** A stage that works in the second worktree, from its first turn there until its edits are joined. */
export interface BesideStage {
  stage: string;
  /** The snapshot that it started from, and its latest. */
  start: string;
  tree: string;
  /** Its turn that waits. The queue holds only the steps of the first worktree. */
  next?: StepOf<'turn'>;
  /** Its result, how many of the person's messages that took in, and the turn that would give it later ones. */
  ended?: { notes: Notes; heard: number; again: TurnWork };
}

export interface SurvivorsTurn {
  stage: string;
  /** How many turns the run had had. */
  turns: number;
  /** What had passed the gates. It stands if the turn changes nothing. */
  proven: Pick<RunState, 'tree' | 'candidate' | 'proof' | 'covers' | 'plan' | 'base'>;
}

export type RunState = z.infer<typeof stateSchema>;

export type NewRun = Pick<
  RunState,
  'id' | 'title' | 'nonce' | 'workflowId' | 'where' | 'plan' | 'allowRed' | 'branch' | 'baseRef' | 'base' | 'startedAt'
> &
  Partial<
    Pick<
      RunState,
      'kind' | 'build' | 'counter' | 'published' | 'tree' | 'dependencies' | 'queueing' | 'batch' | 'storyFile'
    >
  >;

export const nothingUsed = (): Used => ({
  retries: 0,
  reruns: {},
  passes: { correction: 0, repair: 0 },
  handovers: 0,
  widenings: 0,
  activeMs: 0,
  costUsd: 0,
});

export function initialState(run: NewRun): RunState {
  return {
    format: STATE_FORMAT,
    kind: 'story',
    counter: 0,
    published: null,
    tree: null,
    ...run,
    updatedAt: run.startedAt,
    revision: 0,
    requests: [],
    steps: [],
    queue: [],
    hold: null,
    completed: false,
    stage: null,
    attempt: 1,
    firstBase: run.base,
    parent: run.base,
    delivered: null,
    stageStart: null,
    baselined: false,
    candidate: null,
    covers: [],
    proof: null,
    verdict: null,
    guidance: null,
    retries: [],
    strays: [],
    widenings: [],
    ledger: [],
    refusals: [],
    pass: null,
    passes: [],
    dispute: null,
    rulings: [],
    missed: [],
    groupMs: 0,
    messages: [],
    heard: 0,
    weighed: 0,
    used: nothingUsed(),
    turns: [],
    activeMs: 0,
    throttle: null,
    insist: false,
    waivedUntil: 0,
  };
}

export const RESTORED_ON_ABORT = [
  'baseRef',
  'base',
  'dependencies',
  'parent',
  'published',
  'tree',
  'stageStart',
  'candidate',
  'covers',
  'proof',
  'verdict',
  'widenings',
  'missed',
] as const;

/** A refresh that is under way or has stopped. The branch stays as it was until the refresh is delivered. */
export interface Refresh {
  /** These fields are restored if the refresh is given up. */
  before: Pick<RunState, (typeof RESTORED_ON_ABORT)[number]>;
  /** How many turns the run had had. */
  turns: number;
  /** A person has changed the files or the plan since. */
  edited?: true;
  /** Null until the work has been moved. */
  move: Move | null;
}

/**
 * Stands for a value whose type is declared elsewhere. Only the fields that routing and spending rest on are checked.
 */
const record = <T>(checked: z.ZodRawShape = {}): z.ZodType<T> => z.looseObject(checked) as unknown as z.ZodType<T>;

const text = z.string();
const count = z.number().nonnegative();
const step = record<Step>({ id: count, kind: z.enum(Object.keys(STEP_ACTIVITIES)) });

const stateSchema = z.object({
  format: z.literal(STATE_FORMAT),
  kind: z.enum(['story', 'task', 'build']),
  build: record<BuildState>({ phase: text }).optional(),
  id: text,
  title: text,
  nonce: text,
  workflowId: text,
  /** Absolute paths: the project and its repository, the record, the run's private folder, and where agents work. */
  where: z.object({ root: text, top: text, record: text, dir: text, worktree: text }),
  /** The story's file when the run began, from the project's folder. */
  storyFile: text.optional(),
  /** The digest of the frozen plan. */
  plan: text,
  allowRed: z.boolean(),
  startedAt: count,
  updatedAt: count,
  /** Counts transitions. */
  revision: count,
  /** The last step id given out. */
  counter: count,
  /** The ids of the requests that it has had, so that none counts twice. */
  requests: z.array(text),
  /** For a run in the pool: the worker that holds it. */
  pool: z.object({ host: text }).optional(),

  /** The steps that are due now. Several run side by side. */
  steps: z.array(step),
  /** What follows, a group at a time, once `steps` are done and there is no hold. */
  queue: z.array(z.array(step)),
  hold: record<Hold>({
    status: z.enum(['queued', 'paused', 'waiting', 'escalated', 'cancelled']),
    code: text,
    message: text,
    until: count.optional(),
  }).nullable(),
  /**
   * Set for a run that works only while it has one of the project's `slots`, and starts only after the stories in
   * `needs`.
   */
  queueing: z.object({ hasSlot: z.boolean(), slots: count.optional(), needs: z.array(text).optional() }).optional(),
  /** The batch whose limits bind it. */
  batch: text.optional(),
  completed: z.boolean(),
  /** The stage that runs or last ran. */
  stage: text.nullable(),
  attempt: count,

  branch: text,
  baseRef: text,
  /** The commit that the gates compare with. */
  base: text,
  /** The base when the run was asked for. A queued story's `base` moves on. */
  firstBase: text.optional(),
  /** The stories that it was built on. `base` then holds their branches as well as `baseRef`. */
  dependencies: z.array(record<Dependency>()).optional(),
  /** The candidate's parent: the base, or the branch's tip once it holds history that must be kept. */
  parent: text,
  /** Where the run last put or found its branch. */
  published: text.nullable(),
  /** The last delivery, when the run has been reopened or is completed. */
  delivered: text.nullable(),
  /** The first attempt after the last `reopen`. */
  reopenedIn: count.optional(),
  /** The refresh that is under way, and those that were delivered. */
  refresh: record<Refresh>().optional(),
  refreshes: z.array(record<RefreshRecord>()).optional(),
  /**
   * The last refresh that left nothing of the story's change. It is kept so that the same one is not paid for again.
   */
  emptied: record<Pick<RefreshRecord, 'tip' | 'to'>>().optional(),
  /** The latest snapshot, and the one that the current stage first found. */
  tree: text.nullable(),
  stageStart: text.nullable(),
  beside: record<BesideStage>({ stage: text, start: text, tree: text, next: step.optional() }).optional(),
  baselined: z.boolean(),
  candidate: z
    .object({ commit: text, signing: z.enum(['signed', 'failed', 'off']), gates: z.array(record<GateResult>()) })
    .nullable(),

  covers: z.array(record<Cover>()),
  proof: record<Proof>({ gates: z.array(record({ gate: text, status: text })) }).nullable(),
  verdict: record<Verdict>({ status: text }).nullable(),
  /**
   * What the current attempt must fix. If the run stopped on it, the attempt is `uncounted` until a resume. `rejudge`
   * says that a person's edits are judged before any stage is paid to fix it.
   */
  guidance: z
    .object({
      stage: text,
      issues: z.array(record<Point>()),
      pass: (text as z.ZodType<PassKind>).optional(),
      rejudge: z.boolean().optional(),
      uncounted: z.boolean().optional(),
      /** Only gates have sent the work back so far, and no verdict. */
      unjudged: z.boolean().optional(),
      /** The attempt that failed, and what the gates found of it. It is shown until they have judged another. */
      failed: z.object({ attempt: count, proof: record<Proof>() }).optional(),
    })
    .nullable(),
  /** The writing stages that have something to do before the next candidate. Without it, all have. */
  due: record<DueStages>({ stages: z.array(text), heard: count }).optional(),
  stageChecks: record<StageChecks>().optional(),
  /** The candidate that the last inspection holds for, and the latest tree that differs from it only in documents. */
  inspected: z.object({ commit: text, tree: text.nullable(), plan: text }).optional(),
  /** What the verifier said of each warning. They are kept by the warning's text, since a later proof numbers them anew. */
  answers: z.array(z.object({ warning: text, answer: text, outdated: z.boolean().optional() })).optional(),
  /** The tester's turn on mutants that survived, while it lasts. There is one such turn for each delivery. */
  survivorsTurn: record<SurvivorsTurn>().optional(),
  hadSurvivorsTurn: z.boolean().optional(),
  retries: z.array(z.object({ attempt: count, stage: text, category: text.optional(), reason: text })),
  /** Each time that it stopped for a person. */
  escalations: z.array(z.object({ attempt: count, code: text as z.ZodType<Hold['code']>, message: text })).optional(),
  /** What the analyst of an `analyze` task run found. */
  analysis: record<Analysis>().optional(),
  strays: z.array(record<StrayRecord>()),
  widenings: z.array(
    z.object({ path: text, reason: text, by: z.enum(['verifier', 'person']), quote: text.optional() }),
  ),
  ledger: z.array(record<LedgerEntry>()),
  /** Findings that were not valid, while their stage may still correct them. */
  refusals: z.array(z.object({ stage: text, title: text, body: text, why: text })),
  pass: record<CurrentPass>().nullable(),
  passes: z.array(record<PassRecord>()),
  dispute: record<Dispute>().nullable(),
  rulings: z.array(record<RulingRecord>()),
  /** Inspections that did not take place. */
  missed: z.array(
    z.object({
      step: count,
      stage: text,
      task: count.optional(),
      title: text.optional(),
      tree: text.nullable(),
      why: text,
    }),
  ),
  /**
   * The person's messages from `steer` and `reopen`. An agent has seen the first `heard`, and the verifier the first
   * `weighed`.
   */
  messages: z.array(
    z.object({ text, at: count, via: z.enum(['steer', 'reopen']), source: record<Source>().optional() }),
  ),
  /** The rounds on its pull request. A message that one of them brought has a `source`. */
  rounds: z.array(record<RoundRecord>({ turns: count })).optional(),
  heard: count,
  weighed: count,

  used: record<Used>({ retries: count, reruns: z.record(text, count), activeMs: z.number(), costUsd: z.number() }),
  turns: z.array(
    record<TurnRecord>({ step: count, stage: text, accepted: z.boolean(), costUsd: z.number().nullable() }),
  ),
  activeMs: z.number(),
  /** What the suites and setups that it ran took. */
  commands: record<CommandTimes>().optional(),
  /** What such a run took in this project, when it started. */
  usual: record<Usual>().optional(),
  /** Steps that run side by side count their time once. This is the longest of those that have ended. */
  groupMs: z.number(),
  /** How many times in a row the model service was busy, and since when. */
  throttle: z.object({ count, since: count }).nullable(),
  /** A person woke the run: its next turn tries the account, whatever is known of it. */
  insist: z.boolean(),
  /** Until then, the person has waived the reserve and the stop at overage. */
  waivedUntil: count,
});

/** The first field that does not fit. Its value is left out, since a person or an agent may have written it. */
export const invalidFieldIn = (state: unknown): string | undefined =>
  stateSchema.safeParse(state).error?.issues[0]?.path.join('.');
