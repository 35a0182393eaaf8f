import { mkdir, readFile, readdir, symlink, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { stopProcess } from '../../src/engine/background.js';
import { claim, holderOf, release, thisProcess } from '../../src/engine/claims.js';
import { packagePath } from '../../src/platform/package.js';
import { identify } from '../../src/platform/processes/processes.js';
import { afterTest, cleanUp, kill, lives, scratch } from '../support/scratch.js';

afterEach(cleanUp);

const newHome = async () => ({ dir: await scratch(), taskQueue: 'unused' });

function bystander() {
  const child = execa('sleep', ['600'], { reject: false });
  afterTest(async () => child.kill('SIGKILL'));
  return identify(child.pid);
}

it('holds a role while its process lives, even frozen, and frees it at death', async () => {
  const [home, other] = [await newHome(), bystander()];
  expect(claim(home, 'worker', other)).toBe(true);
  process.kill(other.pid, 'SIGSTOP');
  expect(claim(home, 'worker')).toBe(false);
  release(home, 'worker');
  expect(holderOf(home, 'worker')).toEqual(other);
  await kill(other.pid);
  expect(claim(home, 'worker')).toBe(true);
  expect(holderOf(home, 'worker')).toEqual(thisProcess());
});

it('neither counts nor signals a process that has the id of a dead holder', async () => {
  const [home, other] = [await newHome(), bystander()];
  const dead = { pid: other.pid, started: 'before the reboot' };
  await mkdir(join(home.dir, 'engine/claims/server'), { recursive: true });
  await symlink(`${dead.pid} ${dead.started}`, join(home.dir, 'engine/claims/server/7'));
  expect(holderOf(home, 'server')).toBeUndefined();
  await stopProcess(dead);
  expect(lives(other.pid)).toBe(true);
  await stopProcess(other);
  expect(lives(other.pid)).toBe(false);
});

it('lets one process in at a time, and leaves one link behind', async () => {
  const home = await newHome();
  const counter = join(home.dir, 'counter');
  await writeFile(counter, '0');
  const script = `
    import { readFile, writeFile } from 'node:fs/promises';
    const [claims, dir, counter] = process.argv.slice(1);
    const { whileHolding } = await import(claims);
    for (let i = 0; i < 50; i++) {
      await whileHolding({ dir }, 'changes', async () => writeFile(counter, String(Number(await readFile(counter)) + 1)));
    }`;
  const claims = pathToFileURL(packagePath('dist/engine/claims.js')).href;
  const args = ['--input-type=module', '-e', script, claims, home.dir, counter];
  await Promise.all([1, 2, 3, 4].map(() => execa(process.execPath, args)));
  expect(await readFile(counter, 'utf8')).toBe('200');
  expect(await readdir(join(home.dir, 'engine/claims/changes'))).toHaveLength(1);
});
