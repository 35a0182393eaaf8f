import type { TimedCommand } from '../../platform/jobs/timed-commands.js';

export interface Figure {
  ms: number;
  /** Null when too few of the runs reported their whole cost. */
  costUsd: number | null;
}

export interface Forecast extends Figure {
  /** How long a story takes that needs a retry. */
  withRetryMs: number | null;
  /** How many of `Usual.stories` needed one. */
  retried: number;
}

/** What runs usually take in this project. It is worked out once, when a run starts, and kept in its state. */
export interface Usual {
  pipeline: string;
  /** How many completed stories of that pipeline the forecast rests on. */
  stories: number;
  forecast: Forecast | null;
  /** What one turn of each stage takes. */
  turns: Record<string, Figure>;
  /** In milliseconds. */
  commands: Partial<Record<TimedCommand, number>>;
  /** The stages of one attempt, in order. */
  way: AttemptStages;
}

export interface AttemptStages {
  writers: string[];
  /** Pairs of writers that work at the same time, in order. */
  together?: [string, string][];
  /** The stages that only read the change. */
  readers: string[];
}
