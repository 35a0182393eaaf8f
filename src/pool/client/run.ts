import type { AgentFlags } from '../../project/config/overrides.js';
import { basename, dirname, relative } from 'node:path';
import { WorkflowExecutionAlreadyStartedError } from '@temporalio/client';
import { sayLimits } from '../../batch/say-limits.js';
import { UserError } from '../../platform/errors.js';
import { readTextIfExists, writeText } from '../../platform/files/files.js';
import { Git } from '../../platform/git/command.js';
import { thisBuild } from '../../platform/package.js';
import { say } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import { parseTime } from '../../platform/time.js';
import { storyIdOf } from '../../project/stories/file-names.js';
import { describeReverted } from '../../run/branch/stale.js';
import { createRecord } from '../../run/folder/record.js';
import { workflowIdOf } from '../../run/folder/store.js';
import { checkedMessage } from '../../run/handle/control.js';
import { findProjectFolders, readRun, type ProjectFolders } from '../../run/handle/locate.js';
import type { Resumption, SharedLimits } from '../../run/handle/remote-requests.js';
import { refuseOwnTurn } from '../../run/handle/shell.js';
import { hasLimits, isLimit } from '../../run/limits/batch.js';
import { readLimits, type LimitOptions, type Limits } from '../../run/limits/read.js';
import { batchIds, batchesDir, createBatch, readBatch } from '../../run/limits/store.js';
import { freeId, loadQuickPlan, quickStoryText } from '../../run/start/quick.js';
import { costFields, costIn, costOf } from '../../run/state/cost.js';
import { statusOf } from '../../run/state/status.js';
import { emptyMemo, type RunMemo } from '../../run/view/memo.js';
import { queueOf } from '../names.js';
import type { PooledInput } from '../protocol.js';
import { ClusterConnection, type RemoteSummary } from './connection.js';
import { Checkpoints } from './fetched.js';
import { followRemote, onceAnswered, printRemote } from './follow.js';
import { PushedStories, keptStoryOf, type StoryAction, type TitledStory } from './pushed-stories.js';
import { requiredRemote, type Remote } from './remote.js';

interface PoolOptions extends Resumption, LimitOptions {
  all?: boolean;
  message?: string;
  at?: string;
  base?: string;
  pipeline?: string;
  agentFlags?: AgentFlags;
  detach?: boolean;
  wait?: boolean;
  json?: boolean;
}

/** Reads a run's story and config again as they are pushed now, on the base that the run already has. */
export async function rereadStory(
  { project }: ProjectFolders,
  remote: Remote,
  run: RemoteSummary,
  newBase?: string,
): Promise<TitledStory> {
  const wanted = newBase ?? run.baseRef;
  // This clone may have the base only as the remote's branch.
  const isHere = wanted && (await Git.at(project.top).commitAt(wanted));
  const base = wanted ? `${isHere ? '' : `${remote.name}/`}${wanted}` : undefined;
  return (await (await PushedStories.open(project, remote, { base })).for([run.id]))[0] as TitledStory;
}

/**
 * Starts the story's workflow unless it is open, and sends it the request. `before` is the run as it was last seen, or
 * null if the id must be a new one. Returns the request's id if its answer is still to come.
 */
export async function submitStory(
  connection: ClusterConnection,
  remote: Remote,
  { pushed, title }: TitledStory,
  action: StoryAction,
  before: RemoteSummary | undefined | null,
): Promise<string | undefined> {
  const workflowId = workflowIdOf(remote.key, pushed.id);
  const { branch = null, commit = null, attempt = 1 } = before ?? {};
  const summary: RunMemo = {
    ...emptyMemo(workflowId),
    ...(before && costFields(costIn(before))),
    ...{ title: title ?? before?.title ?? '', baseRef: pushed.baseRef, branch, commit, attempt },
  };
  const project = basename(pushed.project || remote.repository);
  const wasCompleted = (before?.status === 'completed' && action.type !== 'run') || undefined;
  for (let tries = 1; ; tries++) {
    const isNew = before === null && tries === 1;
    await connection.client.workflow.start('pooled', {
      workflowId,
      taskQueue: queueOf(remote.repository),
      workflowIdConflictPolicy: isNew ? 'FAIL' : 'USE_EXISTING',
      args: [{ story: pushed.id, project, wasCompleted } satisfies PooledInput],
      memo: { summary, version: thisBuild().workflows },
      staticSummary: summary.title,
    });
    try {
      return await connection.send(workflowId, { ...action, order: pushed });
    } catch (error) {
      // The workflow may have closed between the start and the request, in which case both are repeated.
      if (tries === 3 || (await connection.look(workflowId))?.isOpen) throw error;
    }
  }
}

/** Runs `work` with a connection to the cluster, after checking that this machine has a remote and the signing key. */
export async function withPool<T>(
  place: ProjectFolders,
  doing: string,
  work: (connection: ClusterConnection, remote: Remote) => Promise<T>,
): Promise<T> {
  const remote = await requiredRemote(place.project);
  const connection = await ClusterConnection.required(place.home);
  try {
    await connection.requireKey(doing);
    return await work(connection, remote);
  } finally {
    await connection.close();
  }
}

interface Session {
  place: ProjectFolders;
  connection: ClusterConnection;
  remote: Remote;
  pushedStories: PushedStories;
  options: PoolOptions;
  look(id: string): Promise<RemoteSummary | undefined>;
}

/** Returns the reason why the pool must not run the story, if there is one. */
async function objectionTo(
  { place, pushedStories, options, look }: Session,
  id: string,
): Promise<UserError | undefined> {
  const run = await look(id);
  const isAtWork = run?.isOpen && (run.host || run.commit);
  if (!isAtWork && ((await pushedStories.isDone(id)) || (pushedStories.hasBranch(id) && run?.status === 'completed'))) {
    const next = `\`storyrun reopen ${id} --note TEXT\` sends it back for more work, unless it is merged.`;
    return new UserError(`${id} is already completed.`, { next });
  }
  if (await pushedStories.isReverted(id)) return new UserError(describeReverted(id));
  if (isAtWork && options.at !== undefined)
    return new UserError(`${id} has a worker already, so it cannot wait for --at.`, {
      next: `Leave --at out, or \`storyrun cancel ${id}\` first, which keeps its work.`,
    });
  const here = await readRun(place, id);
  if (!here || here.recordOnly || statusOf(here.state) === 'cancelled') return undefined;
  const next = here.state.completed ? `Push ${here.state.branch}.` : `\`storyrun cancel ${id}\` frees it for the pool.`;
  return new UserError(`${id} has a run on this machine, and the pool would pay for it again.`, { next });
}

async function choose(session: Session, stories: string[]): Promise<TitledStory[]> {
  const { pushedStories, options, look } = session;
  const wanted: string[] = [];
  for (const story of options.all ? await pushedStories.everyStory() : stories) {
    const objection = await objectionTo(session, storyIdOf(story));
    if (objection && !options.all) throw objection;
    if (objection) continue;
    if (options.all && (await look(storyIdOf(story)))?.status === 'cancelled')
      say(`${storyIdOf(story)} is left out: it is cancelled. Name it to start it again.`, 'yellow');
    else wanted.push(story);
  }
  return pushedStories.for(wanted);
}

/**
 * Makes a story from `-m TEXT`, unless the pool is already running the same one. `text` is set for a new story, which
 * the caller must save.
 */
async function chooseMessage(session: Session, message: string): Promise<TitledStory & { text?: string }> {
  const { place, connection, remote, pushedStories, options } = session;
  const text = checkedMessage(message);
  const inPool = await connection.list(remote.key);
  for (const { id, isOpen } of inPool) {
    const kept = isOpen && (await readTextIfExists(keptStoryOf(place.project, pushedStories.config, id)));
    if (kept === quickStoryText(id, text, options.pipeline)) return (await choose(session, [id]))[0] as TitledStory;
  }
  const id = await freeId(place, options.base, [...pushedStories.refs(), ...inPool.map(({ id }) => id)]);
  const { plan } = await loadQuickPlan(place.project, id, text, options);
  return { ...(await pushedStories.withText(plan)), text: plan.storyText };
}

/** Saves the batch on this machine, for `digest`. Returns what the workers need to enforce its limits. */
async function openBatch(
  { place, remote, look }: Session,
  ids: string[],
  limits: Limits,
): Promise<SharedLimits | undefined> {
  const dir = batchesDir(place.home.dir, place.key);
  const latest = await readBatch(dir, (await batchIds(dir)).at(-1) ?? 'none').catch(() => undefined);
  const isRunning = async (id: string): Promise<boolean> => {
    const run = latest?.pool && latest.runs.some((one) => one.id === id) ? await look(id) : undefined;
    return Boolean(run?.isOpen && !isLimit(run.reason?.code));
  };
  // The latest batch is reused if it still runs these stories, since a second one would split their cost in two.
  if (!hasLimits(limits) && (await Promise.all(ids.map(isRunning))).every(Boolean)) return undefined;

  const begun = await new Checkpoints(place, remote).read([], ids);
  const spentBy = (id: string): number => costOf(begun.find(({ run }) => run.id === id)?.state.turns ?? []).usd ?? 0;
  const shared = { startedAt: Date.now(), runs: ids.map((id) => ({ id, spentUsd: spentBy(id) })), ...limits };
  await createBatch(dir, { ...shared, pool: true });
  sayLimits(limits);
  return hasLimits(limits) ? { ...shared, runs: limits.maxCostUsd ? shared.runs : [] } : undefined;
}

/** Implements `run --pool`. If one story is refused here, none is started. */
export async function runInPool(stories: string[], options: PoolOptions): Promise<number> {
  const { all = false, message, allowRed, json } = options;
  stories.forEach(refuseOwnTurn);
  const at = options.at === undefined ? undefined : parseTime('--at', options.at, Date.now());
  const wanted = await readLimits(options, at);
  const place = await findProjectFolders();
  return withPool(place, 'Handing a story to the pool', async (connection, remote) => {
    const pushedStories = await PushedStories.open(place.project, remote, options);
    const look = (id: string): Promise<RemoteSummary | undefined> => connection.look(workflowIdOf(remote.key, id));
    const session = { place, connection, remote, pushedStories, options, look };
    const batch: (TitledStory & { text?: string })[] =
      message === undefined ? await choose(session, stories) : [await chooseMessage(session, message)];
    if (batch.length === 0) say('There is no story left for the pool.');
    else say(`${plural(batch.length, 'story', 'stories')} for the pool of ${remote.repository}:`, 'bold');
    for (const { pushed, title } of batch) say(`  ${pushed.id}${title ? `: ${title}` : ''}`);
    const ids = batch.map(({ pushed }) => pushed.id);
    const isBatch = ids.length > 0 && (all || ids.length > 1 || hasLimits(wanted));
    const limits = isBatch ? await openBatch(session, ids, wanted) : undefined;

    const requestIds = new Map<string, string>();
    const runs: RemoteSummary[] = [];
    for (const { text, ...item } of batch) {
      const { id } = item.pushed;
      const seen = await look(id);
      const before = seen && (await connection.onceStopped(seen));
      const isUnderWay =
        before?.isOpen && before.host && !before.stopping && ['running', 'queued'].includes(before.status);
      // Resuming would waive the usage reserve or the ban on overage, so it takes a person who names the story, and not
      // `--all`.
      const isLeftToWake = all && before?.status === 'paused' && before.resumes_at !== null;
      let requestId: string | undefined;
      if (isUnderWay || isLeftToWake) {
        say(`${id} is already under way, and keeps the story and the config that it has.`);
        requestId = limits && (await connection.send(workflowIdOf(remote.key, id), { type: 'bind', limits }));
      } else
        requestId = await submitStory(
          connection,
          remote,
          item,
          { type: 'run', allowRed, limits, at },
          text ? null : before,
        ).catch((error: unknown) =>
          Promise.reject(error instanceof WorkflowExecutionAlreadyStartedError ? taken(id) : error),
        );
      if (text) {
        const file = keptStoryOf(place.project, pushedStories.config, id);
        await createRecord(dirname(file)).then(() => writeText(file, text));
        say(`Its story is in ${relative(place.project.root, file)}.`);
      }
      if (requestId) requestIds.set(workflowIdOf(remote.key, id), requestId);
      runs.push({ ...((await look(id)) as RemoteSummary), news: before?.news });
    }
    const followed =
      options.detach || at
        ? await onceAnswered(connection, runs, requestIds)
        : await followRemote(connection, runs, { ...options, requestIds });
    const exitCode = printRemote(followed, { json, asList: all || stories.length > 1 });
    if (isBatch) say('\n`storyrun digest` shows how the batch stands.');
    return exitCode;
  });
}

const taken = (id: string): UserError =>
  new UserError(`Another command has just taken the id ${id}.`, { next: 'Give this one again.' });
