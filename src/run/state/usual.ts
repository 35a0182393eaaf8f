import type { TimedCommand } from '../../platform/jobs/timed-commands.js';

export interface Figure {
  ms: number;
  /** Null when too few of the runs reported their whole cost. */
  costUsd: number | null;
}

export interface Forecast extends Figure {
  /** For a story that needs a retry. */
  withRetryMs: number | null;
  /** How many of `Usual.stories` needed one. */
  retried: number;
}

/** Worked out once, when a run starts, and kept in its state. */
export interface Usual {
  pipeline: string;
  /** How many completed stories of that pipeline the forecast rests on. */
  stories: number;
  forecast: Forecast | null;
  /** One turn, by stage. */
  turns: Record<string, Figure>;
  /** In milliseconds. */
  commands: Partial<Record<TimedCommand, number>>;
  /** The stages of one attempt, in order. */
  way: Way;
}

export interface Way {
  writers: string[];
  /** Those that read the candidate. */
  readers: string[];
}
