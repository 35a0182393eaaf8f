import type { Sealed } from '../pool/letter.js';
import type { Nudge } from './events.js';
import type { Step } from './state.js';
import type { RunView } from './view.js';

/** The signals of a run's workflow. None takes a payload: `inbox` says only that the owner has left a request. */
export const SIGNALS = ['inbox', 'resume', 'pause', 'pause-now', 'cancel', 'capacity-back'] as const;
export type SignalName = (typeof SIGNALS)[number];

/** The one signal with a payload: a signed request. Only an activity can tell whether it is genuine. */
export const LETTER_SIGNAL = 'letter';
export type NudgeName = Nudge['type'] | 'pause-now';
export type Mail = NudgeName | Sealed;

/** A run's workflow has the type that its state's `kind` names. */
export interface RunInput {
  /** Whether the namespace has our search attributes. */
  searchAttributes?: boolean;
  /** The workflow continues as new once its history has this many events. */
  maxHistory?: number;
}

/** Each finds its run by the id of the workflow that calls it, and answers with the run as it then stands. */
export type RunActivities = Record<Step['kind'], (step: number) => Promise<RunView>> & {
  /** Takes up the owner's requests, then the nudges, then the letter that may end the list. */
  listen(mail: Mail[]): Promise<RunView>;
};

const NUDGES = new Map<NudgeName, Nudge>([
  ['wake', { type: 'wake' }],
  ['capacity-back', { type: 'capacity-back' }],
  ['time-up', { type: 'time-up' }],
  ['pause', { type: 'pause', now: false }],
  ['pause-now', { type: 'pause', now: true }],
  ['cancel', { type: 'cancel' }],
]);

/** Whatever a caller sends, only these can come of it. */
export const nudgesIn = (names: unknown): Nudge[] =>
  (Array.isArray(names) ? names : []).slice(0, 20).flatMap((name) => NUDGES.get(name) ?? []);
