import { UserError } from '../../core/errors.js';
import type { RunState } from '../../core/run/state.js';
import { holdOf, mayBeStopped } from '../../core/run/status.js';
import { saveStop, readStop, removeStop } from '../../host/runs/stop-file.js';
import { stepDir } from '../../host/runs/store.js';
import { print, printJson } from '../output.js';
import type { Link } from './link.js';
import { type LocatedRun, locateRun } from './locate.js';
import { look, lookUntil, send } from './requests.js';
import { refuseOwnTurn } from './shell.js';
import { statusJson } from './status-json.js';

export interface ControlOptions {
  json?: boolean;
}

export function refuseRecordOnly({ state, recordOnly, home }: LocatedRun): void {
  if (!recordOnly) return;
  const ownHome = 'Set STORYRUN_HOME to the home that ran it';
  throw new UserError(`${state.id} has a record here, but the engine in ${home.dir} does not have the run.`, {
    next: state.completed
      ? `${ownHome}, or give further work a story with a new id.`
      : `${ownHome}; if that is gone, \`storyrun run ${state.id}\` carries on here.`,
  });
}

/** A run that this command may act on. */
export async function runToControl(id: string): Promise<LocatedRun> {
  refuseOwnTurn(id);
  const run = await locateRun(id);
  refuseRecordOnly(run);
  return run;
}

/** An agent's prompt has a fixed size, and every message is in it. */
const MAX_MESSAGE_LENGTH = 8000;

export function checkedMessage(text: string): string {
  const message = text.trim();
  if (!message) throw new UserError('The message is empty.', { next: 'Say in a sentence or two what should change.' });
  if (message.length <= MAX_MESSAGE_LENGTH) return message;
  throw new UserError(`The message has ${message.length} characters, and the most is ${MAX_MESSAGE_LENGTH}.`, {
    next: 'Shorten it, or put the detail in a file and name its path.',
  });
}

/** Stops the jobs from here too, so that they go at once even when the worker is dead. */
export async function stopNow(link: Link, state: RunState, stop: 'pause-now' | 'cancel'): Promise<RunState> {
  const { stopJobsUnder } = await import('../../host/jobs/index.js');
  const { dir } = state.where;
  await saveStop(dir, stop);
  // Read after that: the worker starts no job without looking for the file.
  const { steps } = await look(state);
  await Promise.all(steps.filter(mayBeStopped).map(({ id }) => stopJobsUnder(stepDir(dir, id))));
  const isCancelled = (await readStop(dir)) === 'cancel' || stop === 'cancel';
  try {
    await send(link, state, isCancelled ? { type: 'cancel' } : { type: 'pause', now: true });
  } catch (cause) {
    if (!(await look(state)).completed)
      throw new UserError(`Its jobs are stopped, but the engine could not be reached: ${(cause as Error).message}`, {
        next: `The request is kept. \`storyrun wait ${state.id}\` hands it over once the engine is back.`,
        cause,
      });
  }
  await removeStop(dir);
  return lookUntil(state, (now) => now.completed || holdOf(now) !== null);
}

export function answer(link: Link, state: RunState, { json }: ControlOptions, text: string): void {
  if (json) printJson(statusJson(state, link.engine()));
  else print(text);
}
