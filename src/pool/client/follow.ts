import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { createDisplay } from '../../run/follow/display.js';
import { EXIT_INTERRUPTED, exitCodeFor } from '../../run/follow/endings.js';
import { catchInterrupt } from '../../run/follow/follow.js';
import type { RecentLine } from '../../run/view/memo.js';
import { answerIn, type ClusterConnection, type RemoteSummary } from './connection.js';
import { describeRemote, nameOf, remoteJson } from './describe.js';

const POLL_MS = 500;
/** A missing worker is not reported before this time, since one usually answers by then. */
const FIRST_ANSWER_MS = 8000;

export interface Followed {
  runs: RemoteSummary[];
  exitCode: number;
}

function hasStopped({ isOpen, status, resumes_at, patienceMs, reason }: RemoteSummary, wait: boolean): boolean {
  if (!isOpen || reason?.code === 'dependency_conflict' || reason?.code === 'dependency_stopped') return true;
  if (status === 'paused')
    return !wait || !resumes_at || Date.parse(resumes_at) - Date.now() > (patienceMs ?? Infinity);
  return status !== 'queued' && status !== 'running';
}

/** Explains why a run's dependencies will not complete without a person, if that is so. */
async function obstacleTo(
  connection: ClusterConnection,
  run: RemoteSummary,
  wait: boolean,
  seen = new Set<string>(),
): Promise<string | undefined> {
  for (const id of run.needs ?? []) {
    if (seen.has(id)) continue;
    const need = await connection.look(run.workflow_id.replace(/[^/]+$/, id));
    if (!need) return `It waits for ${id}, which is neither completed nor in the pool.`;
    if (need.status === 'completed') continue;
    if (hasStopped(need, wait))
      return `It waits for ${id}, which is ${need.status === 'queued' ? 'held up' : need.status}.`;
    const deeper = await obstacleTo(connection, need, wait, seen.add(id));
    if (deeper) return deeper.replace(/^It waits for/, `It waits for ${id}, which waits for`);
  }
  return undefined;
}

/** Returns the run with the reason why its dependencies are blocked, or the same object if they are not. */
export async function explained(
  connection: ClusterConnection,
  run: RemoteSummary,
  wait = true,
): Promise<RemoteSummary> {
  const message = await obstacleTo(connection, run, wait);
  return message ? { ...run, reason: { code: 'dependency', message } } : run;
}

/** Returns the run's latest events, and a line for its status where the events do not show it. */
function newsOf({ news = [], status, stage, attempt, reason }: RemoteSummary): RecentLine[] {
  const message = reason?.message ?? `${status}${stage ? ` at ${stage}, attempt ${attempt}` : ''}`;
  const standing = { key: `${news.at(-1)?.key} ${message}`, time: new Date().toISOString(), event: status, message };
  return (status === 'queued' || reason?.code === 'step_failing' ? reason : news.length === 0)
    ? [...news, standing]
    : news;
}

/**
 * Follows remote runs as `follow` does local ones. `requestIds` maps workflow ids to pending requests, and a run is
 * followed at least until it has answered its own.
 */
export async function followRemote(
  connection: ClusterConnection,
  started: RemoteSummary[],
  { wait = true, requestIds = new Map() }: { wait?: boolean; requestIds?: Map<string, string> },
): Promise<Followed> {
  const interrupt = catchInterrupt();
  const display = createDisplay({ several: started.length > 1 });
  const runs = new Map(started.map((run) => [run.workflow_id, run]));
  const told = new Set(started.flatMap(({ news = [] }) => news.map(({ key }) => key)));
  const unanswered = new Map(requestIds);

  /** Shows the run's new events, and returns whether it is still to be followed. */
  async function poll(last: RemoteSummary): Promise<boolean> {
    const seen = (await connection.look(last.workflow_id)) ?? last;
    const run = await explained(connection, seen, wait);
    const requestId = requestIds.get(run.workflow_id);
    const answer = answerIn(run, requestId);
    if (answer) unanswered.delete(run.workflow_id);
    runs.set(run.workflow_id, withRefusal(run, requestId));
    for (const entry of newsOf(seen)) {
      if (told.has(entry.key) || told.has(`${run.id} ${entry.key}`)) continue;
      if (seen.reason?.code === 'no_worker' && performance.now() < FIRST_ANSWER_MS) continue;
      told.add(`${run.id} ${entry.key}`);
      display.event(run.id, { format: 1, ...entry });
    }
    if (answer?.refusal || !run.isOpen) return false;
    return unanswered.has(run.workflow_id) || !(run !== seen || hasStopped(run, wait));
  }

  let open = started;
  try {
    for (let trouble = ''; !interrupt.caught && open.length > 0;) {
      try {
        const goOn = await Promise.all(open.map(poll));
        open = open.filter((_run, at) => goOn[at]);
      } catch (error) {
        if (trouble !== messageOf(error))
          display.note(`The cluster is not answering; still trying. ${messageOf(error)}`);
        trouble = messageOf(error);
      }
      if (open.length > 0) await sleep(POLL_MS);
    }
  } finally {
    interrupt.release();
    display.close();
  }
  for (const name of open.map(nameOf))
    say(
      `\nStopped following. ${name} goes on: \`storyrun wait ${name}\` follows it, \`storyrun cancel ${name}\` stops it.`,
    );
  return { runs: [...runs.values()], exitCode: open.length > 0 ? EXIT_INTERRUPTED : exitCodeOf([...runs.values()]) };
}

function withRefusal(run: RemoteSummary, requestId: string | undefined): RemoteSummary {
  const { refusal, isNeedless } = answerIn(run, requestId) ?? {};
  return refusal && !isNeedless ? { ...run, reason: { code: 'refused', message: refusal } } : run;
}

/**
 * Waits only for the answers to the requests. A worker refuses at once, and a person who does not follow the run should
 * still hear of it.
 */
export async function onceAnswered(
  connection: ClusterConnection,
  sent: RemoteSummary[],
  requestIds: Map<string, string>,
): Promise<Followed> {
  const answered = async (before: RemoteSummary): Promise<RemoteSummary> => {
    const id = requestIds.get(before.workflow_id);
    const isVetted = (run: RemoteSummary): boolean =>
      Boolean(answerIn(run, id)) && (run.status !== 'queued' || run.reason !== null);
    return id ? withRefusal(await connection.lookUntil(before, isVetted), id) : before;
  };
  const runs = await Promise.all(sent.map(answered));
  return { runs, exitCode: runs.some(({ reason }) => reason?.code === 'refused') ? 1 : 0 };
}

export function exitCodeOf(runs: RemoteSummary[]): number {
  if (runs.some(({ reason }) => reason?.code === 'refused')) return 1;
  // A run that is left in the queue needs a person, unless another run already decides the exit code.
  return exitCodeFor(runs.map(({ status }) => status)) || (runs.some(({ status }) => status === 'queued') ? 2 : 0);
}

export function printRemote(
  { runs, exitCode }: Followed,
  { json, asList }: { json?: boolean; asList: boolean },
): number {
  if (json) printJson(asList ? runs.map(remoteJson) : runs.map(remoteJson)[0]);
  else if (exitCode !== EXIT_INTERRUPTED) {
    say('');
    print(runs.map(describeRemote).join('\n\n'));
  }
  return exitCode;
}
