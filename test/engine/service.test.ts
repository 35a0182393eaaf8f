import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRecord } from '../../src/engine/records.js';
import { launchdService } from '../../src/engine/service-managers.js';
import { activateService } from '../../src/engine/service.js';
import { openHome } from '../../src/platform/home.js';
import { cleanUp, scratch } from '../support/scratch.js';

afterEach(cleanUp);

/** A stand-in for launchctl: after a `bootout`, the next `refusals` calls of `bootstrap` fail as the real one's do. */
async function onLaunchd() {
  const dir = await scratch();
  const [home, launchctl] = [await openHome(join(dir, 'home')), join(dir, 'launchctl')];
  const service = launchdService({ id: 'ab', command: ['node', 'keeper.js'], log: 'keeper.log' }, { HOME: dir });
  const install = (refusals: number, patienceMs?: number) => {
    const script = `cd '${dir}'; [ $1 = bootout ] && exec rm -f loaded tries
      echo >> tries; [ $(wc -l < tries) -gt ${refusals} ] && exec touch loaded
      echo 'Bootstrap failed: 5: Input/output error' >&2; exit 5`;
    writeFileSync(launchctl, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
    const redirect = (call) => ({
      ...call,
      ...(patienceMs && { patienceMs }),
      command: [launchctl, ...call.command.slice(1)],
    });
    return activateService(home, { ...service, start: service.start.map(redirect), stop: service.stop.map(redirect) });
  };
  return { home, service, install, isLoaded: () => existsSync(join(dir, 'loaded')) };
}

it('is installed again although launchd still holds the old one for a moment', async () => {
  const { service, install, isLoaded } = await onLaunchd();
  await install(0);
  await install(2);
  expect([isLoaded(), readFileSync(service.file, 'utf8')]).toEqual([true, service.text]);
});

it('stays installed when it cannot be started again, unlike one that was never there', async () => {
  const { home, service, install } = await onLaunchd();
  const installed = () => [existsSync(service.file), readRecord(home, 'service') !== undefined];
  await expect(install(99, 1)).rejects.toMatchObject({ next: expect.stringContaining('No service is installed') });
  expect(installed()).toEqual([false, false]);
  await install(0);
  await expect(install(99, 1)).rejects.toMatchObject({
    message: expect.stringContaining('Bootstrap failed'),
    next: expect.stringContaining('stays installed'),
  });
  expect(installed()).toEqual([true, true]);
});
