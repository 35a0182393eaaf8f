import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { readEntries } from '../folder/record.js';
import type { Link } from '../handle/engine-connection.js';
import type { RunState } from '../state/state.js';
import { isQueued } from '../state/status.js';
import { describeRun } from '../view/describe.js';
import { statusJson } from '../view/status-json.js';
import { createDisplay, type Display } from './display.js';
import { EXIT_INTERRUPTED, exitCodeOf } from './endings.js';
import { RunPoller } from './poller.js';

const POLL_MS = 100;
const STALE_MS = 10_000;
/** This gives a slot that has just come free the time to be taken. */
const SETTLE_MS = 5000;

export interface FollowOptions {
  /** With false, following ends at any pause. */
  wait?: boolean;
  /** Events before this time, in epoch ms, are not shown. Default: the start of this command. */
  since?: number;
  /** A command that began to catch Ctrl-C before following passes its `catchInterrupt` here. */
  interrupt?: Interrupt;
}

export interface Interrupt {
  caught: boolean;
  release(): void;
}

/** Notes the first Ctrl-C, so that the person can be told what goes on. A second one ends the command. */
export function catchInterrupt(): Interrupt {
  const note = (): void => void (interrupt.caught = true);
  const interrupt = { caught: false, release: () => void process.off('SIGINT', note) };
  process.once('SIGINT', note);
  return interrupt;
}

export interface Followed {
  states: RunState[];
  exitCode: number;
}

/** Shows progress until each run completes, escalates, is cancelled or pauses for too long, or until Ctrl-C. */
export async function follow(link: Link, runs: RunState[], options: FollowOptions = {}): Promise<Followed> {
  const { wait = true, since = Math.floor(performance.timeOrigin), interrupt = catchInterrupt() } = options;
  const watchers = runs.map((state) => new RunPoller(state, { since, wait, among: runs.length }));
  const display = createDisplay({ several: runs.length > 1 });
  const revive = reviver(link, display);

  let open = watchers;
  try {
    while (!interrupt.caught) {
      const due = watchers.filter((watcher) => watcher.isDue());
      for (const watcher of due) for (const entry of await watcher.poll()) display.event(watcher.state.id, entry);
      // Every run is checked again, since one that has stopped may be resumed while the others are still followed.
      open = isStuckBehindPause(watchers) ? [] : watchers.filter(({ done }) => !done);
      if (open.length === 0) break;
      display.show(open);
      revive(open);
      await sleep(POLL_MS);
    }
  } finally {
    interrupt.release();
    display.close();
  }

  const id = open.length === 1 ? open[0]?.state.id : 'ID';
  const goOn = open.length === 1 ? `${id} goes on` : `${open.length} runs go on`;
  if (open.length > 0)
    say(`\nStopped following. ${goOn}: \`storyrun wait ${id}\` follows it, \`storyrun cancel ${id}\` stops it.`);
  const states = watchers.map(({ state }) => state);
  return { states, exitCode: open.length > 0 ? EXIT_INTERRUPTED : exitCodeOf(states) };
}

/** A paused run keeps its slot. If its pause is too long to wait for, so is the wait of the runs queued behind it. */
function isStuckBehindPause(watchers: RunPoller[]): boolean {
  const hasSettled = ({ state }: RunPoller): boolean => Date.now() - state.updatedAt > SETTLE_MS;
  return (
    watchers.some(({ done, state }) => done && state.queueing?.hasSlot) &&
    watchers.every((watcher) => (watcher.done || isQueued(watcher.state)) && hasSettled(watcher))
  );
}

/** Restarts the engine and the workflow of a run that has gone quiet, without holding up the display. */
function reviver(link: Link, display: Display): (watchers: RunPoller[]) => void {
  let lastTry = Date.now();
  let lastProblem = '';
  const revive = async (quiet: RunPoller[]): Promise<void> => {
    try {
      await link.close();
      for (const { state } of quiet) await link.syncRun(state);
      lastProblem = '';
    } catch (error) {
      const problem = messageOf(error);
      if (problem !== lastProblem) display.note(`The engine is not answering; still trying. ${problem}`);
      lastProblem = problem;
    }
    lastTry = Date.now();
  };
  return (watchers) => {
    const quiet = watchers.filter(({ signOfLife }) => Date.now() - Math.max(signOfLife, lastTry) > STALE_MS);
    if (quiet.length === 0) return;
    lastTry = Infinity;
    void revive(quiet);
  };
}

/** Prints the estimates that following would have shown, for a command that does not follow its runs. */
export async function sayOutlook(runs: RunState[]): Promise<void> {
  const entries = (await Promise.all(runs.map(({ where }) => readEntries(where.record)))).flat();
  const isNew = (time: string): boolean => Date.parse(time) >= Math.floor(performance.timeOrigin);
  const outlook = entries.filter(({ event, time }) => ['forecast', 'prune-due'].includes(event) && isNew(time));
  for (const message of new Set(outlook.map((entry) => entry.message))) say(message);
}

/** Prints the result of `run` or `wait` on stdout, and returns the exit code. */
export function printOutcome(
  link: Link,
  { states, exitCode }: Followed,
  { json, asList }: { json?: boolean; asList: boolean },
): number {
  if (json) {
    const engine = link.engine();
    const values = states.map((state) => statusJson(state, engine));
    // A story that was named alone comes last, after those of its split that were started with it.
    printJson(asList ? values : values.at(-1));
  } else if (exitCode !== EXIT_INTERRUPTED) {
    say('');
    print(states.map(describeRun).join('\n\n'));
  }
  return exitCode;
}
