import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { createDisplay } from '../../run/follow/display.js';
import { EXIT_INTERRUPTED, exitCodeFor } from '../../run/follow/endings.js';
import { catchInterrupt } from '../../run/follow/follow.js';
import type { RecentLine } from '../../run/view/memo.js';
import { answerIn, type ClusterConnection, type Sighting } from './connection.js';
import { describeRemote, nameOf, remoteJson } from './describe.js';

const POLL_MS = 500;
/** Before this, a missing worker is not worth a line. */
const FIRST_ANSWER_MS = 8000;

export interface Followed {
  runs: Sighting[];
  exitCode: number;
}

function hasStopped({ isOpen, status, resumes_at, patienceMs, reason }: Sighting, wait: boolean): boolean {
  if (!isOpen || reason?.code === 'dependency_conflict' || reason?.code === 'dependency_stopped') return true;
  if (status === 'paused')
    return !wait || !resumes_at || Date.parse(resumes_at) - Date.now() > (patienceMs ?? Infinity);
  return status !== 'queued' && status !== 'running';
}

/** Why a run that waits for others will not start without a person, if it will not. */
async function obstacleTo(
  line: ClusterConnection,
  run: Sighting,
  wait: boolean,
  seen = new Set<string>(),
): Promise<string | undefined> {
  for (const id of run.needs ?? []) {
    if (seen.has(id)) continue;
    const need = await line.look(run.workflow_id.replace(/[^/]+$/, id));
    if (!need) return `It waits for ${id}, which is neither completed nor in the pool.`;
    if (need.status === 'completed') continue;
    if (hasStopped(need, wait))
      return `It waits for ${id}, which is ${need.status === 'queued' ? 'held up' : need.status}.`;
    const deeper = await obstacleTo(line, need, wait, seen.add(id));
    if (deeper) return deeper.replace(/^It waits for/, `It waits for ${id}, which waits for`);
  }
  return undefined;
}

/** The run with the reason why its dependencies do not come, or else the same object. */
export async function explained(line: ClusterConnection, run: Sighting, wait = true): Promise<Sighting> {
  const message = await obstacleTo(line, run, wait);
  return message ? { ...run, reason: { code: 'dependency', message } } : run;
}

/** The log's end or, where there is none, a line for where it stands. */
function newsOf({ news = [], status, stage, attempt, reason }: Sighting): RecentLine[] {
  const message = reason?.message ?? `${status}${stage ? ` at ${stage}, attempt ${attempt}` : ''}`;
  const standing = { key: `${news.at(-1)?.key} ${message}`, time: new Date().toISOString(), event: status, message };
  return (status === 'queued' || reason?.code === 'step_failing' ? reason : news.length === 0)
    ? [...news, standing]
    : news;
}

/** As `follow` does for runs here. A run is about to change until it has answered its entry in `letters`. */
export async function followRemote(
  line: ClusterConnection,
  started: Sighting[],
  { wait = true, letters = new Map() }: { wait?: boolean; letters?: Map<string, string> },
): Promise<Followed> {
  const interrupt = catchInterrupt();
  const display = createDisplay({ several: started.length > 1 });
  const runs = new Map(started.map((run) => [run.workflow_id, run]));
  const told = new Set(started.flatMap(({ news = [] }) => news.map(({ key }) => key)));
  const unanswered = new Map(letters);

  /** Says whether it is still to be followed. */
  async function poll(last: Sighting): Promise<boolean> {
    const seen = (await line.look(last.workflow_id)) ?? last;
    const run = await explained(line, seen, wait);
    const letter = letters.get(run.workflow_id);
    const answer = answerIn(run, letter);
    if (answer) unanswered.delete(run.workflow_id);
    runs.set(run.workflow_id, withRefusal(run, letter));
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

function withRefusal(run: Sighting, letter: string | undefined): Sighting {
  const { refusal, isNeedless } = answerIn(run, letter) ?? {};
  return refusal && !isNeedless ? { ...run, reason: { code: 'refused', message: refusal } } : run;
}

/** In place of following. A worker that refuses an order does so at once, and the person should hear of it before they leave. */
export async function onceAnswered(
  line: ClusterConnection,
  sent: Sighting[],
  letters: Map<string, string>,
): Promise<Followed> {
  const answered = async (before: Sighting): Promise<Sighting> => {
    const id = letters.get(before.workflow_id);
    const isVetted = (run: Sighting): boolean =>
      Boolean(answerIn(run, id)) && (run.status !== 'queued' || run.reason !== null);
    return id ? withRefusal(await line.lookUntil(before, isVetted), id) : before;
  };
  const runs = await Promise.all(sent.map(answered));
  return { runs, exitCode: runs.some(({ reason }) => reason?.code === 'refused') ? 1 : 0 };
}

export function exitCodeOf(runs: Sighting[]): number {
  if (runs.some(({ reason }) => reason?.code === 'refused')) return 1;
  // One that is left in the queue needs a person, unless another run already says what for.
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
