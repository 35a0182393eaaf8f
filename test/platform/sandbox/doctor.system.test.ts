import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { cli } from '../../project/support.js';
import { makeRepo } from '../../support/repo.js';
import { put, serve } from './scene.js';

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
