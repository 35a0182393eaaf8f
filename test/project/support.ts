import { join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../src/platform/package.js';
import type { Repo } from '../support/repo.js';

export const BIN = packagePath('bin/storyrun.js');

export const envOf = (repo: Repo) => ({ ...repo.env, STORYRUN_HOME: join(repo.dir, 'home') });

/** Runs the built CLI in a repository, or in `cwd` under it. */
export async function cli(repo: Repo, args: string[], { cwd = '.', env = {} } = {}) {
  const options = { cwd: join(repo.top, cwd), env: { ...envOf(repo), ...env }, extendEnv: false, reject: false };
  const { exitCode, stdout, stderr } = await execa(process.execPath, [BIN, ...args], { ...options, stdin: 'ignore' });
  return { exitCode, stdout, stderr, json: args.includes('--json') && stdout ? JSON.parse(stdout) : undefined };
}

export const NODE_PROJECT = {
  'package.json': '{"type": "module", "scripts": {"test": "node --test"}}',
  'src/add.js': 'export const add = (a, b) => a + b;\n',
  'test/add.test.js': `import assert from 'node:assert';
import test from 'node:test';
import { add } from '../src/add.js';
test('adds', () => assert.equal(add(1, 2), 3));
`,
};
