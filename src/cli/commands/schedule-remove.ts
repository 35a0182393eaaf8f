import { UserError } from '../../core/errors.js';
import { removeSchedule, scheduleKeys } from '../../host/schedules/store.js';
import { unregister } from '../../host/schedules/temporal.js';
import { runningEngine } from '../../worker/engine.js';
import { print, printJson } from '../output.js';
import { withLink } from '../runs/link.js';
import { findPlace } from '../runs/locate.js';

export default async function scheduleRemove(name: string, { json }: { json?: boolean }): Promise<void> {
  const { home, key: project } = await findPlace();
  const keys = await scheduleKeys(home.dir, project);
  const key = keys.find((one) => one.name === name);
  if (!key)
    throw new UserError(`This project has no schedule named ${JSON.stringify(name)}.`, {
      next: keys.length > 0 ? `It has: ${keys.map((one) => one.name).join(', ')}.` : 'It has none.',
    });
  await removeSchedule(home.dir, key);
  // Without its file it does nothing, and one that is left on the server removes itself at its next time.
  if (runningEngine(home))
    await withLink(home, async (link) => unregister((await link.open()).client, key)).catch(() => {});
  if (json) printJson({ name, removed: true });
  else print(`The schedule ${name} is removed. What it has already started goes on.`);
}
