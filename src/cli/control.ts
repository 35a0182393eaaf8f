import { print, printJson } from '../platform/terminal/output.js';
import { remoteRunToControl } from '../pool/client/find.js';
import type { ControlOptions } from '../run/handle/control.js';
import type { Handle } from '../run/handle/handle.js';
import { LocalRun } from '../run/handle/local-run.js';
import { locateRun } from '../run/handle/locate.js';
import { refuse } from '../run/transitions/refusals.js';

/**
 * Checks that the run allows the request, and calls `work` to send it. Prints the text that `work` returns, or else the
 * run's status.
 */
export async function control(
  id: string,
  request: Parameters<typeof refuse>[1],
  { json }: ControlOptions,
  work: (run: Handle) => Promise<string | void>,
): Promise<void> {
  const run: Handle = (await remoteRunToControl(id)) ?? new LocalRun(await locateRun(id));
  try {
    if (run.state) refuse(run.state, request);
    const text = await work(run);
    if (json) printJson(run.json());
    else print(text ?? run.describe());
  } finally {
    await run.close();
  }
}
