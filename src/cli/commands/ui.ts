import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { serveDashboard } from '../../dashboard/server.js';
import { UserError } from '../../platform/errors.js';
import { openHome } from '../../platform/home.js';
import { print, say } from '../../platform/terminal/output.js';
import { mayHaveCluster } from '../../pool/client/find.js';
import { findProjectFolders } from '../../run/handle/locate.js';

function portOf(text: string = '0'): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65535) return Number(text);
  throw new UserError(`--port takes a number up to 65535, not "${text}".`, {
    next: 'Leave the option out to take a free port.',
  });
}

function openInBrowser(url: string): void {
  const opener = process.env.BROWSER || (process.platform === 'darwin' ? 'open' : 'xdg-open');
  const failed = (): void => say('No browser could be opened. Open the link yourself.', 'yellow');
  spawn(opener, [url], { stdio: 'ignore', detached: true })
    .on('error', failed)
    .on('exit', (code) => code && failed())
    .unref();
}

export default async function ui(options: { open: boolean; port?: string; readOnly?: boolean }): Promise<void> {
  const port = portOf(options.port);
  const [home, place] = [await openHome(), await findProjectFolders().catch(() => undefined)];
  const pool =
    place && mayHaveCluster(home) ? await (await import('../../pool/client/states.js')).watchPool(place) : undefined;
  const dashboard = await serveDashboard(home, port, { pool: pool?.view, readOnly: options.readOnly });
  const stopped = Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  print(dashboard.url);
  say('The dashboard is at this link until you press Ctrl-C. Runs go on without it.', 'dim');
  if (!options.readOnly)
    say('Whoever has the link can act on your runs. --read-only gives one that only shows them.', 'dim');
  if (options.open) openInBrowser(dashboard.linkForOnce());
  await stopped;
  await Promise.all([dashboard.close(), pool?.close()]);
}
