// `pull_request: true`: a run that completes leaves an order, and a workflow of its own carries that out.
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { Mutex } from 'async-mutex';
import { UserError, messageOf } from '../core/errors.js';
import { TrackerError, backoffMs } from '../core/outbox/delivery.js';
import { PULL_SIGNAL, PULL_WORKFLOW, pullIdOf, runOfPull, type PullActivities } from '../core/pulls/workflow.js';
import { digestOf, oneLine } from '../core/text.js';
import { listFolder } from '../host/files.js';
import { Unreachable } from '../host/git/push.js';
import {
  dropPullOrder,
  hasPullOrder,
  postPullOrder,
  readPullOrder,
  savePullOrder,
  saveReceipt,
} from '../host/pulls/files.js';
import { appendEntries } from '../host/runs/record.js';
import { readEnv, readPlan, readState, runDirOf } from '../host/runs/store.js';
import { unlessDamaged } from '../host/stored.js';
import { publishPullRequest } from '../trackers/pull-request.js';
import { asActivity } from './as-activity.js';
import type { World } from './desk.js';
import type { Transition } from './chronicle.js';

type Engine = Pick<World, 'home' | 'client'>;

/** With the default waits, about a day. */
const MAX_TRIES = 30;
const PATIENCE_MS = 10_000;

/** Before the state that says "completed" is saved, so that no crash comes between the two. */
export async function orderPullRequest({ before, after, plan }: Transition): Promise<void> {
  const isDelivery = after.completed && !before.completed && after.delivered !== before.delivered;
  if (isDelivery && plan.config.pull_request && after.kind !== 'errand')
    await postPullOrder(after.where.dir, (await unlessDamaged(readEnv(after.where.dir))) ?? {});
}

/** A poke that fails is made good when a worker next starts. */
export async function pokePullRequest({ home, client }: Engine, workflowId: string): Promise<void> {
  const dir = runDirOf(home.dir, workflowId);
  if (!dir || !(await hasPullOrder(dir))) return;
  const poke = (): Promise<unknown> =>
    client.workflow.signalWithStart(PULL_WORKFLOW, {
      workflowId: pullIdOf(workflowId),
      taskQueue: home.taskQueue,
      signal: PULL_SIGNAL,
      signalArgs: [],
      staticSummary: 'Open or update the pull request',
    });
  await client.withDeadline(Date.now() + PATIENCE_MS, poke).catch(() => {});
}

export async function resumePullRequests(engine: Engine): Promise<void> {
  const runs = join(engine.home.dir, 'runs');
  for (const project of await listFolder(runs))
    for (const id of await listFolder(join(runs, project))) await pokePullRequest(engine, `${project}/${id}`);
}

/** Like a run's activities, this takes nothing from its caller but the workflow's id. */
export function pullActivities({ home }: Engine): PullActivities {
  // One at a time: GitHub asks for that, and a stack shares branches.
  const lock = new Mutex();
  return {
    openPullRequest: () =>
      asActivity(async () => {
        const dir = runDirOf(home.dir, runOfPull(Context.current().info.workflowExecution?.workflowId ?? ''));
        return dir ? lock.runExclusive(() => carryOut(dir)) : null;
      }),
  };
}

const mayPass = (error: unknown): boolean =>
  error instanceof TrackerError ? !error.stuck : error instanceof Unreachable || !(error instanceof UserError);

async function carryOut(dir: string): Promise<number | null> {
  const state = await readState(dir);
  if (!state) return null;
  const order = await unlessDamaged(readPullOrder(dir), async ({ message }) => {
    await saveReceipt(state, { problem: `${message} \`storyrun pr ${state.id}\` opens the pull request.` });
    await dropPullOrder(dir);
  });
  if (!order) return null;
  // It is at work again, and its next completion leaves a new order.
  if (!state.completed && state.steps.every(({ kind }) => kind !== 'deliver' && kind !== 'finish'))
    await dropPullOrder(dir);
  if (!state.completed) return null;

  const { config } = await readPlan(dir, state.plan);
  const tell = (message: string, tone: 'good' | 'warn'): Promise<void> => {
    const [key, time] = [digestOf(`${order.nonce} ${order.tries}`).slice(0, 16), new Date().toISOString()];
    return appendEntries(state.where.record, [{ format: 1, key, time, event: 'pull-request', message, tone }]);
  };
  let waitMs: number | null = null;
  try {
    const { url, action } = await publishPullRequest(state, { config, env: order.env, unasked: true });
    await tell(`Pull request ${action}: ${url}`, 'good');
    await saveReceipt(state, { url });
  } catch (error) {
    const until = (error instanceof TrackerError && error.until) || 0;
    if (mayPass(error) && order.tries + 1 < MAX_TRIES)
      waitMs = Math.max(backoffMs(order.tries + 1, config.sync_retry_seconds * 1000), until - Date.now());
    const next = waitMs === null ? `\`storyrun pr ${state.id}\` tries again.` : 'It will be tried again.';
    const problem = `${oneLine(messageOf(error), 800)} ${next}`;
    await tell(`No pull request: ${problem}`, 'warn');
    await saveReceipt(state, { problem });
  }
  if ((await readPullOrder(dir))?.nonce !== order.nonce) return waitMs;
  await (waitMs === null ? dropPullOrder(dir) : savePullOrder(dir, { ...order, tries: order.tries + 1 }));
  return waitMs;
}
