import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { runAppChecks } from '../../src/gates/app/index.js';
import { treeEnv } from '../../src/gates/trees/env.js';
import { tempDir } from '../support/repo.js';
import { FEATURE, REPORTING, openGates } from './support.js';

/** What each kind of command sees of CI, in a baseline and a commit. */
async function seen(config = {}, env = {}) {
  const log = join(tempDir(), 'seen');
  const tell = (kind) => `echo ${kind}=$CI >> ${log}`;
  const { repo } = await openGates();
  repo.write({ '.git/hooks/pre-commit': `#!/bin/sh\n${tell('hook')}\n` });
  const commands = {
    setup_command: tell('setup'),
    test_command: `${tell('suite')} && ${REPORTING} test/`,
    check_commands: [tell('check')],
  };
  const { baseline, commit, newContext } = await openGates(
    {},
    { ...commands, ...config },
    { repo, run: 'hooked', env },
  );
  await baseline();
  await commit(FEATURE);
  return [...new Set(readFileSync(log, 'utf8').trim().split('\n')), `turn=${treeEnv(newContext(), 'worktree').CI}`];
}

it('sets CI for all but commit hooks, which often skip their work under it', async () => {
  expect(await seen({}, { CI: '' })).toEqual(['setup=true', 'hook=', 'suite=true', 'check=true', 'turn=true']);
});

it('lets the config switch CI off', async () => {
  expect(await seen({ env: { CI: '' } })).toEqual(['setup=', 'hook=', 'suite=', 'check=', 'turn=']);
});

it('runs the hooks of husky 8, whose installer the project skips under CI', async () => {
  const hook = '#!/bin/sh\n. "$(dirname "$0")/_/husky.sh"\n! grep -q debugger src/slug.js\n';
  const { repo } = await openGates({ '.husky/pre-commit': hook });
  repo.write({ '.husky/_/husky.sh': '', '.husky/_/.gitignore': '*' });
  repo.git('config', 'core.hooksPath', '.husky');
  const { commit } = await openGates({}, {}, { repo, run: 'hooked' });
  expect((await commit(FEATURE)).gate.status).toBe('green');
  expect((await commit({ 'src/slug.js': 'debugger;\n' })).gate.status).toBe('red');
});

it("finds a check's text in output that is coloured, as many programs' is under CI", async () => {
  const { newContext, repo } = await openGates();
  const command = String.raw`printf 'Hello, \033[1m%s\033[0m!' $CI`;
  const checks = ['Hello, true!', 'Hello, false!'].map((contains) => ({ command, contains }));
  const { results } = await runAppChecks(newContext(), { label: 'app', note: 'Checking', commit: repo.base, checks });
  expect(results.map(({ passed }) => passed)).toEqual([true, false]);
});
