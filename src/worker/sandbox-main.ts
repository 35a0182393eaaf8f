// `node sandbox-main.js COMMAND...` is the launcher: it runs a job in its sandbox, and ends as the job does.
import { writeSync } from 'node:fs';
import { messageOf } from '../platform/errors.js';
import type { Env } from '../platform/processes/variables.js';
import { REQUEST_VARIABLE } from '../platform/sandbox/commands.js';
import type { LaunchRequest } from '../platform/sandbox/job.js';
import { launch } from '../platform/sandbox/launch.js';
import type { Endpoint } from '../platform/sandbox/route.js';

/** A shell gives this code for a command that it could not run, so no gate takes it for a failing test. */
const EXIT_CANNOT_RUN = 126;

const { [REQUEST_VARIABLE]: text = '', ...shell } = process.env as Env;
try {
  const order = JSON.parse(text) as LaunchRequest;
  const closed = async (): Promise<Endpoint[]> =>
    (await import('../engine/endpoints.js')).temporalEndpoints(order.engineHome, shell);
  const ending = await launch(order, process.argv.slice(2), shell, closed);
  if (typeof ending === 'number') process.exit(ending);
  process.removeAllListeners(ending).kill(process.pid, ending);
} catch (error) {
  writeSync(2, `The sandbox did not start: ${messageOf(error)}\n`);
  process.exit(EXIT_CANNOT_RUN);
}
