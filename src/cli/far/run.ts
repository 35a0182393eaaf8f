import { WorkflowNotFoundError } from '@temporalio/client';
import { UserError } from '../../core/errors.js';
import { describeReverted } from '../../core/refresh/stale.js';
import type { Glance } from '../../core/pool/glance.js';
import type { Order, Resumption, Wish } from '../../core/pool/letter.js';
import { queueOf } from '../../core/pool/names.js';
import { UNSTARTED } from '../../core/pool/unstarted.js';
import { statusOf } from '../../core/run/status.js';
import { plural } from '../../core/text.js';
import { workflowIdOf } from '../../host/runs/store.js';
import { say } from '../output.js';
import { findPlace, readRun } from '../runs/locate.js';
import { refuseOwnTurn, runIdOf } from '../runs/shell.js';
import { followFar, printFar, type Followed } from './follow.js';
import { Line, type Sighting } from './line.js';
import { Orders } from './orders.js';
import { requiredRemote, type Remote } from './remote.js';
import { basename } from 'node:path';
import type { PooledInput } from '../../core/pool/workflow.js';
import { thisBuild } from '../../host/package.js';

interface PoolOptions extends Resumption {
  all?: boolean;
  base?: string;
  pipeline?: string;
  detach?: boolean;
  wait?: boolean;
  json?: boolean;
}

/** Each needs one machine that sees the whole batch, or a story that is not pushed. */
const NOT_IN_THE_POOL = { message: '-m', until: '--until', maxCost: '--max-cost', at: '--at' };

/** Starts the story's workflow unless it is open, and sends it the order. Returns the order's id if that awaits an answer. */
export async function handIn(
  line: Line,
  remote: Remote,
  { order, title }: { order: Order; title: string },
  { stage, allowRed, skip }: Resumption,
): Promise<string | undefined> {
  const workflowId = workflowIdOf(remote.key, order.id);
  const wish: Wish = { type: 'run', order, stage, allowRed, skip };
  for (let tries = 1; ; tries++) {
    const glance: Glance = { ...UNSTARTED, title, baseRef: order.baseRef };
    await line.client.workflow.start('pooled', {
      workflowId,
      taskQueue: queueOf(remote.repository),
      workflowIdConflictPolicy: 'USE_EXISTING',
      args: [{ story: order.id, project: basename(order.project || remote.repository) } satisfies PooledInput],
      memo: { glance, version: thisBuild().workflows },
      staticSummary: title,
    });
    const { runId: execution, type } = await line.client.workflow.getHandle(workflowId).describe();
    try {
      if (type === 'pooled') return await line.order({ workflowId, execution }, wish);
      return void (await line.send((await line.look(workflowId)) as Sighting, wish));
    } catch (error) {
      // It closed in between.
      if (tries === 3 || !(error instanceof WorkflowNotFoundError || !(await line.look(workflowId))?.isOpen))
        throw error;
    }
  }
}

/** `run --pool`. One refusal here starts none of the stories. */
export async function runInPool(stories: string[], options: PoolOptions): Promise<number> {
  const [, flag] = Object.entries(NOT_IN_THE_POOL).find(([name]) => name in options) ?? [];
  if (flag) {
    throw new UserError(`${flag} does not work with --pool.`, {
      next: `Leave one of them out. In the pool, max_run_cost_usd and max_run_seconds bound each pushed story.`,
    });
  }
  if (stories.length > 0 === Boolean(options.all))
    throw new UserError('Give --pool either stories or --all.', { next: 'For example: storyrun run --pool story-001' });
  stories.forEach(refuseOwnTurn);
  const place = await findPlace();
  const remote = await requiredRemote(place.project);
  const line = await Line.required(place.home);
  try {
    await line.requireKey('Handing a story to the pool');
    const orders = await Orders.open(place.project, remote, options);
    const look = (id: string): Promise<Sighting | undefined> => line.look(workflowIdOf(remote.key, id));

    /** Why the story is not for the pool, if it is not. */
    async function objectionTo(id: string): Promise<UserError | undefined> {
      if ((await orders.isDone(id)) || (orders.hasBranch(id) && (await look(id))?.status === 'completed'))
        return new UserError(`${id} is already completed.`, { next: 'Give further work a story with a new id.' });
      if (await orders.isReverted(id)) return new UserError(describeReverted(id));
      const here = await readRun(place, id);
      if (!here || here.recordOnly || statusOf(here.state) === 'cancelled') return undefined;
      const next = here.state.completed
        ? `Push ${here.state.branch}.`
        : `\`storyrun cancel ${id}\` frees it for the pool.`;
      return new UserError(`${id} has a run on this machine, and the pool would pay for it again.`, { next });
    }
    const wanted: string[] = [];
    for (const story of options.all ? await orders.everyStory() : stories) {
      const objection = await objectionTo(runIdOf(story));
      if (objection && !options.all) throw objection;
      if (objection) continue;
      if (options.all && (await look(runIdOf(story)))?.status === 'cancelled')
        say(`${runIdOf(story)} is left out: it is cancelled. Name it to start it again.`, 'yellow');
      else wanted.push(story);
    }
    const batch = await orders.for(wanted);
    if (batch.length === 0) say('There is no story left for the pool.');
    else say(`${plural(batch.length, 'story', 'stories')} for the pool of ${remote.repository}:`, 'bold');
    for (const { order, title } of batch) say(`  ${order.id}: ${title}`);

    const letters = new Map<string, string>();
    const runs: Sighting[] = [];
    for (const item of batch) {
      const before = await look(item.order.id);
      const isUnderWay =
        before?.isOpen && before.host && !before.stopping && ['running', 'queued'].includes(before.status);
      const letter = isUnderWay ? undefined : await handIn(line, remote, item, options);
      if (letter) letters.set(workflowIdOf(remote.key, item.order.id), letter);
      const run = (await look(item.order.id)) as Sighting;
      runs.push({ ...run, news: before?.news });
    }
    const followed = options.detach
      ? await onceAnswered(line, runs, letters)
      : await followFar(line, runs, { ...options, letters });
    return printFar(followed, { json: options.json, asList: Boolean(options.all) || stories.length > 1 });
  } finally {
    await line.close();
  }
}

/** A worker that refuses an order does so at once, and the person should hear of it before they leave. */
async function onceAnswered(line: Line, sent: Sighting[], letters: Map<string, string>): Promise<Followed> {
  const runs = await Promise.all(
    sent.map(async (before) => {
      const id = letters.get(before.workflowId);
      const answerIn = ({ answers }: Sighting): { refusal?: string } | undefined =>
        answers?.find((one) => one.id === id);
      const isVetted = (run: Sighting): boolean =>
        Boolean(answerIn(run)) && (run.status !== 'queued' || run.reason !== null);
      const run = id ? await line.lookUntil(before, isVetted) : before;
      const message = answerIn(run)?.refusal;
      return message ? { ...run, reason: { code: 'refused', message } } : run;
    }),
  );
  return { runs, exitCode: runs.some(({ reason }) => reason?.code === 'refused') ? 1 : 0 };
}
