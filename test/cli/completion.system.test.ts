import { execFileSync } from 'node:child_process';
import { BIN, useHome } from '../support/project.js';

const project = useHome().project({ stories: { 'story-002': {} } });
project.write({ '.harness/stories/$(touch pwned).yaml': '', '.harness/runs/quick-001/state.json': '{}' });

const SCRIPT = `storyrun() { node "$BIN" "$@"; }
source <(storyrun completion bash)
COMP_WORDS=(storyrun "$@"); COMP_CWORD=$#
_storyrun; echo "\${COMPREPLY[*]}"`;

it.each([
  ['reo', 'reopen'],
  ['complet', 'completion'],
  ['run --det', '--detach'],
  ['run ', 'story-001 story-002'],
  ['run story-001 --base main ', 'story-002'],
  ['run --base ', ''],
  ['status q', 'quick-001'],
  ['steer quick-001 ', ''],
  ['service ', 'install uninstall'],
])('completes `storyrun %s` in bash', (typed, offered) => {
  const options = { cwd: project.root, env: { ...project.env, BIN }, encoding: 'utf8' } as const;
  expect(execFileSync('bash', ['-c', SCRIPT, 'bash', ...typed.split(' ')], options).trim()).toBe(offered);
});
