import type { GateOutlook } from '../../gates/gate.js';
import { GATES } from '../../gates/index.js';
import { UserError, messageOf } from '../../platform/errors.js';
import type { Config } from '../../project/config/schema.js';
import type { Pipeline } from '../../project/pipelines/schema.js';

/** One line of `doctor`'s output. A `broken` check would stop a run, and a `warning` would not. */
export interface Check {
  name: string;
  status: 'ok' | 'warning' | 'broken';
  message: string;
  /** What to do about it. */
  next?: string;
  /** Lines to paste into the config that fix the problem. */
  paste?: string;
  evidence?: string[];
  log?: string;
}

export function brokenBy(name: string, error: unknown): Check {
  return error instanceof UserError
    ? { name, status: 'broken', message: error.message, next: error.next }
    : { name, status: 'broken', message: messageOf(error) };
}

export type Outlook = GateOutlook & { gate: string };

/** How much each of the pipeline's gates will be able to show in this project. */
export function outlookOf(config: Config, pipeline: Pipeline, canRunOneFile: boolean): Outlook[] {
  return GATES.flatMap((gate) =>
    gate.outlook && pipeline.gates[gate.name] ? { gate: gate.name, ...gate.outlook(config, canRunOneFile) } : [],
  );
}
