// `node sandbox-main.js COMMAND...` is the launcher: it runs a job in its sandbox, and ends as the job does.
import { writeSync } from 'node:fs';
import { messageOf } from '../core/errors.js';
import { ORDER_VARIABLE } from '../core/sandbox/commands.js';
import type { Env } from '../host/jobs/job.js';
import type { LaunchOrder } from '../host/sandbox/enclosure.js';
import { launch } from '../host/sandbox/launch.js';
import type { Endpoint } from '../host/sandbox/route.js';

/** As a shell says that it could not run a command, so that no gate takes this for a failing test. */
const EXIT_CANNOT_RUN = 126;

const { [ORDER_VARIABLE]: text = '', ...shell } = process.env as Env;
try {
  const order = JSON.parse(text) as LaunchOrder;
  const closed = async (): Promise<Endpoint[]> =>
    (await import('./endpoints.js')).temporalEndpoints(order.engineHome, shell);
  const ending = await launch(order, process.argv.slice(2), shell, closed);
  if (typeof ending === 'number') process.exit(ending);
  process.removeAllListeners(ending).kill(process.pid, ending);
} catch (error) {
  writeSync(2, `The sandbox did not start: ${messageOf(error)}\n`);
  process.exit(EXIT_CANNOT_RUN);
}
