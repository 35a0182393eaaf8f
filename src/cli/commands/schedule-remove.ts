import { runningEngine } from '../../engine/running.js';
import { UserError } from '../../platform/errors.js';
import { print, printJson } from '../../platform/terminal/output.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { findProjectFolders } from '../../run/handle/locate.js';
import { removeSchedule, scheduleKeys } from '../../schedules/store.js';
import { unregister } from '../../schedules/temporal.js';

export default async function scheduleRemove(name: string, { json }: { json?: boolean }): Promise<void> {
  const { home, key: project } = await findProjectFolders();
  const keys = await scheduleKeys(home.dir, project);
  const key = keys.find((one) => one.name === name);
  if (!key)
    throw new UserError(`This project has no schedule named ${JSON.stringify(name)}.`, {
      next: keys.length > 0 ? `It has: ${keys.map((one) => one.name).join(', ')}.` : 'It has none.',
    });
  await removeSchedule(home.dir, key);
  // A schedule does nothing without its file, and removes itself from the server at its next time, so a failure here is
  // harmless.
  if (runningEngine(home))
    await withLink(home, async (link) => unregister((await link.open()).client, key)).catch(() => {});
  if (json) printJson({ name, removed: true });
  else print(`The schedule ${name} is removed. What it has already started goes on.`);
}
