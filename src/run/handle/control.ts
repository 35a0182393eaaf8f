import { UserError } from '../../platform/errors.js';
import type { LocatedRun } from './locate.js';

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
