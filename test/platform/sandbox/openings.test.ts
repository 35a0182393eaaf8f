import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { findOpenings, namedIn } from '../../../src/platform/sandbox/openings.js';
import { cli } from '../../project/support.js';
import { makeRepo } from '../../support/repo.js';
import { put, serve } from './scene.js';

const withheld = {
  variables: Array.from({ length: 40 }, (_, index) => `V${index}`),
  ports: [5432, 41000],
  nameOf: (path: string) => (['~/.npmrc', '/srv/data'].includes(path) ? path : undefined),
};

it('takes from a failure only what the machine has', () => {
  const output = `connect ECONNREFUSED 127.0.0.1:5432, 6379. V3 and OTHER are not set. ENOENT '/srv/data', '/srv/none'
storyrun's sandbox made no connection to npm.corp.test:443: a private address has to be named.
storyrun's sandbox made no connection to localhost:7233: Temporal is never reachable.`;

  expect(namedIn(output, withheld).map(({ value }) => value)).toEqual([
    'npm.corp.test:443',
    'localhost:5432',
    '/srv/data',
    'V3',
  ]);
});

it('finds exactly what is needed, in few attempts, though the failure names nothing', async () => {
  const needs = fc.subarray([...withheld.variables, '~/.npmrc', 'localhost:5432'], { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(needs, async (needed) => {
    let attempts = 0;
    const found = await findOpenings('failed', withheld, async (opened) => {
      attempts++;
      return { passed: needed.every((need) => opened.some(({ value }) => value === need)), output: 'failed' };
    });
    expect(found!.map(({ value }) => value).sort()).toEqual(needed.toSorted());
    expect(attempts).toBeLessThanOrEqual(1 + 12 * needed.length);
  });
  await fc.assert(property, { seed: 1 });
  expect(await findOpenings('failed', withheld, async () => ({ passed: false, output: '' }))).toBeUndefined();
});

it('has doctor print the lines with which a project passes in the sandbox', async () => {
  const database = await serve('rows');
  const repo = makeRepo({
    'test.sh': `: "\${DB_PASSWORD:?}"; curl -sS http://localhost:${database.port}`,
    '.harness/config.yaml': `agent: {driver: command, command: [node]}
setup_command: grep -qs registry ~/.npmrc
test_command: sh test.sh\n`,
  });
  for (const name of ['.npmrc', '.netrc']) put(join(repo.env.HOME, name), 'registry');
  const baseline = async (env) =>
    (await cli(repo, ['doctor', '--json'], { env: { ...env, STORYRUN_HOME: '' } })).json.checks.find(
      ({ name }) => name === 'baseline',
    );
  const env = { DB_PASSWORD: 'dummy', UNRELATED: 'x' };

  const { status, next, paste } = await baseline(env);

  expect(status).toBe('broken');
  expect(next).toContain(`refused ~/.npmrc, the variable DB_PASSWORD, a connection to localhost:${database.port}`);
  appendFileSync(join(repo.top, '.harness/config.yaml'), paste);
  expect(await baseline(env)).toMatchObject({ status: 'ok' });
  // Without the variable it fails outside too, so the sandbox is not blamed.
  expect(await baseline({})).toEqual(expect.not.objectContaining({ paste: expect.anything() }));
});
