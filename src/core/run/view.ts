import type { Glance } from '../pool/glance.js';
import type { Answer } from '../pool/letter.js';
import type { Step } from './state.js';

export type Status = 'queued' | 'running' | 'paused' | 'waiting' | 'escalated' | 'completed' | 'cancelled';

/** All that the workflow knows of a run. Nothing in it is acted on but the ids of the steps. */
export interface RunView {
  revision: number;
  /** Tells a run from an earlier one of its id that was removed, since revisions then start again. */
  startedAt: number;
  project: string;
  status: Status;
  stage: string | null;
  attempt: number;
  plan: string;
  /** The build's sprint that is under way. `name` ends its workflow's id. */
  sprint?: { name: string; title: string };
  steps: { id: number; kind: Step['kind']; summary: string }[];
  hold: { summary: string; until: number | null } | null;
  /** Markdown for the Temporal UI. */
  details: string;
  /** For other machines. */
  glance?: Glance;
  /** To the letter that was just taken up. */
  answer?: Answer;
}
