import { mkdirSync, mkdtempSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import type { GuardPolicy } from '../../../src/agents/guard/policy.js';
import { refusalOf } from '../../../src/agents/guard/tool-call.js';
import { thisMachine } from '../../../src/agents/hooks/this-machine.js';

const SCRIPTS = {
  test: 'node --test test/',
  ci: 'npm run lint && npm test',
  lint: 'eslint .',
  build: 'tsc',
  'test:one': 'node --test test/a.test.js',
};
const FILES = [
  'src/a.js',
  'test/a.test.js',
  'test/b.test.js',
  'deploy/prod.yaml',
  'infra/keys/id',
  '.harness/config.yaml',
];

/** Real folders for the guard to look at. The commands in these tests are only judged, never run. */
export const root = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-guard-')));
export const [tree, outputs, checkout, home, temp] = ['engine/tree', 'engine/outputs', 'checkout', 'home', 'tmp'].map(
  (name) => join(root, name),
);

for (const folder of [outputs, checkout, home, temp]) mkdirSync(folder, { recursive: true });
for (const file of FILES) {
  mkdirSync(dirname(join(tree, file)), { recursive: true });
  writeFileSync(join(tree, file), '');
}
writeFileSync(join(tree, 'package.json'), JSON.stringify({ scripts: SCRIPTS }));
symlinkSync(checkout, join(tree, 'link-out'));
symlinkSync('deploy', join(tree, 'link-blocked'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

export const policy: GuardPolicy = {
  format: 1,
  worktree: tree,
  projectDir: tree,
  writable: [outputs],
  protected: [checkout, join(root, 'engine')],
  blocked: ['deploy/', 'infra/keys', '.harness', '**/*.pem'],
  open: ['.harness/docs'],
  denyCommands: ['npm publish', 'terraform'],
  suiteCommands: ['npm test'],
  selectionCommand: 'node --test {test}',
};

const env = { HOME: home, TMPDIR: temp, STORYRUN_OUTPUTS: outputs, CHECKOUT: checkout };
const machine = { ...thisMachine(env), tempFolders: [temp] };

export const judge = (tool_name: string, tool_input: Record<string, unknown>, changes: Partial<GuardPolicy> = {}) =>
  refusalOf({ tool_name, tool_input, cwd: tree }, { ...policy, ...changes }, machine);

export const judgeCommand = (command: string, changes?: Partial<GuardPolicy>) => judge('Bash', { command }, changes);
