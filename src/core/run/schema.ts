// A run's state. A snapshot must fit this before it seeds a workflow. A change that old snapshots do not fit needs a
// new `format`, and a migration in `upgrade.ts`.
import { z } from 'zod';
import type { Analysis } from '../analysis/schema.js';
import type { Dependency } from '../batch/dependencies.js';
import type { BuildState } from '../build/state.js';
import type { Usual } from '../estimates.js';
import type { Entry } from '../findings/ledger.js';
import type { PassKind } from '../findings/repair.js';
import type { Cover, Verdict } from '../outputs.js';
import type { GateResult, Proof } from '../proof.js';
import type { Refresh, RefreshRecord } from '../refresh/state.js';
import type { CommandTimes } from '../sample.js';
import { STEP_ACTIVITIES } from './protocol.js';
import type {
  CurrentPass,
  Hearing,
  Hold,
  PassRecord,
  Point,
  RulingRecord,
  Step,
  StrayRecord,
  TurnRecord,
  Used,
} from './state.js';

/** A value whose type is declared with its rules. Only the fields that routing and spending rest on are checked. */
const record = <T>(checked: z.ZodRawShape = {}): z.ZodType<T> => z.looseObject(checked) as unknown as z.ZodType<T>;

const text = z.string();
const count = z.number().nonnegative();
const step = record<Step>({ id: count, kind: z.enum(Object.keys(STEP_ACTIVITIES)) });

export const stateSchema = z.object({
  format: z.literal(2),
  kind: z.enum(['story', 'errand', 'build']),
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

  /** Due now. Several run side by side. */
  steps: z.array(step),
  /** What follows, a group at a time, once `steps` are done and there is no hold. */
  queue: z.array(z.array(step)),
  hold: record<Hold>({
    status: z.enum(['queued', 'paused', 'waiting', 'escalated', 'cancelled']),
    code: text,
    message: text,
    until: count.optional(),
  }).nullable(),
  /** For a run that works only while it has one of the project's `slots`, and starts only after the stories in `needs`. */
  line: z.object({ hasSlot: z.boolean(), slots: count.optional(), needs: z.array(text).optional() }).optional(),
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
  /** The refresh that is under way, and those that were delivered. */
  refresh: record<Refresh>().optional(),
  refreshes: z.array(record<RefreshRecord>()).optional(),
  /** The last move of which the resolver left nothing. The same one is not paid for again. */
  emptied: record<Pick<RefreshRecord, 'tip' | 'to'>>().optional(),
  /** The latest snapshot, and the one that the current stage first found. */
  tree: text.nullable(),
  stageStart: text.nullable(),
  baselined: z.boolean(),
  candidate: z
    .object({ commit: text, signing: z.enum(['signed', 'failed', 'off']), gates: z.array(record<GateResult>()) })
    .nullable(),

  covers: z.array(record<Cover>()),
  proof: record<Proof>({ gates: z.array(record({ gate: text, status: text })) }).nullable(),
  verdict: record<Verdict>({ status: text }).nullable(),
  /**
   * What the current attempt must mend. When the run stopped on it, the attempt is `uncounted` until a resume, and
   * `rejudge` says that a person's edits are judged before any stage is paid to mend it.
   */
  guidance: z
    .object({
      stage: text,
      issues: z.array(record<Point>()),
      pass: (text as z.ZodType<PassKind>).optional(),
      rejudge: z.boolean().optional(),
      uncounted: z.boolean().optional(),
    })
    .nullable(),
  retries: z.array(z.object({ attempt: count, stage: text, category: text.optional(), reason: text })),
  /** Each time that it stopped for a person. */
  escalations: z.array(z.object({ attempt: count, code: text as z.ZodType<Hold['code']>, message: text })).optional(),
  /** What the analyst of an `analyze` errand found. */
  analysis: record<Analysis>().optional(),
  strays: z.array(record<StrayRecord>()),
  widenings: z.array(
    z.object({ path: text, reason: text, by: z.enum(['verifier', 'person']), quote: text.optional() }),
  ),
  ledger: z.array(record<Entry>()),
  /** Findings that were not valid, while their stage may still mend them. */
  refusals: z.array(z.object({ stage: text, title: text, body: text, why: text })),
  pass: record<CurrentPass>().nullable(),
  passes: z.array(record<PassRecord>()),
  hearing: record<Hearing>().nullable(),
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
  /** From `steer` and `reopen`. The first `heard` have been put before an agent, the first `weighed` before the verifier. */
  messages: z.array(z.object({ text, at: count, via: z.enum(['steer', 'reopen']) })),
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
  /** The longest of the steps side by side that has ended: their time counts once. */
  groupMs: z.number(),
  /** Throttles in a row, and when they began. */
  throttle: z.object({ count, since: count }).nullable(),
  /** A person woke the run: its next turn tries the account, whatever is known of it. */
  insist: z.boolean(),
  /** Until then, the person has waived the reserve and the stop at overage. */
  waivedUntil: count,
});

/** The first field that does not fit. Its value is left out, since a person or an agent may have written it. */
export const misfitIn = (state: unknown): string | undefined =>
  stateSchema.safeParse(state).error?.issues[0]?.path.join('.');
