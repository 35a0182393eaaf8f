import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { packagePath } from '../../../src/platform/package.js';
import { checkout, judge, outputs, policy, root, temp, tree } from './scene.js';

const BLOCKED = expect.stringContaining('is a blocked path');
const OUTSIDE = expect.stringContaining("is not this turn's to change");

describe('a tool that writes a file', () => {
  it.each([
    ['a source file', `${tree}/src/new/b.js`, undefined],
    ['a relative path', 'src/a.js', undefined],
    ['an output', `${outputs}/summary.md`, undefined],
    ['a temporary file', `${temp}/scratch`, undefined],
    ['an exception to a blocked folder', '.harness/docs/a.md', undefined],
    ['a blocked file', `${tree}/deploy/prod.yaml`, BLOCKED],
    ['a blocked file behind a link', 'link-blocked/prod.yaml', BLOCKED],
    ['a blocked glob', 'src/.hidden/a.pem', BLOCKED],
    ["the person's checkout", `${checkout}/a.js`, OUTSIDE],
    ['the checkout behind a link', 'link-out/a.js', OUTSIDE],
    ['the parent of a link', 'link-out/../a.js', OUTSIDE],
    ["a folder whose name begins like the worktree's", `${tree}-2/a.js`, OUTSIDE],
    ["the person's home", '~/.profile', OUTSIDE],
  ])('aimed at %s', async (_, path, verdict) => {
    const verdicts = await Promise.all([
      judge('Write', { file_path: path }),
      judge('Edit', { file_path: path }),
      judge('NotebookEdit', { notebook_path: path }),
    ]);
    expect(verdicts).toEqual([verdict, verdict, verdict]);
  });

  it('is judged by every file of its patch', async () => {
    const patch = (target: string) => ({ command: `*** Update File: src/a.js\n*** Move to: ${target}\n` });
    expect(await judge('apply_patch', patch('deploy/a.js'))).toEqual(BLOCKED);
    expect(await judge('apply_patch', patch('src/b.js'))).toBeUndefined();
  });

  it('has blocked paths read from a project below the top of the worktree', async () => {
    const below = { projectDir: join(tree, 'src') };
    expect(await judge('Write', { file_path: 'src/deploy/x' }, below)).toEqual(BLOCKED);
    expect(await judge('Write', { file_path: 'deploy/x' }, below)).toBeUndefined();
  });
});

it('reading is never refused', async () => {
  expect(await judge('Read', { file_path: `${checkout}/a.js` })).toBeUndefined();
});

describe('the hook', () => {
  const HOOK = packagePath('dist/guard.cjs');
  const bash = (command: unknown) => JSON.stringify({ tool_name: 'Bash', tool_input: { command }, cwd: tree });
  async function run(input: string, policyText: string | null = JSON.stringify(policy)) {
    const file = join(root, policyText === null ? 'missing.json' : 'policy.json');
    if (policyText !== null) writeFileSync(file, policyText);
    const { exitCode, stdout, stderr } = await execa(process.execPath, [HOOK, file], { input, reject: false });
    return { exitCode, stdout, stderr };
  }

  it('is silent about what it allows, so that it never grants anything', async () => {
    expect(await run(bash('ls'))).toEqual({ exitCode: 0, stdout: '', stderr: '' });
  });

  it('refuses by exit code 2, with the reason', async () => {
    expect(await run(bash('touch deploy/x'))).toEqual({ exitCode: 2, stdout: '', stderr: BLOCKED });
  });

  it.each([
    ['no input', '', undefined],
    ['input that is no call', 'null', undefined],
    ['a command that is no text', bash(['ls']), undefined],
    ['a command that never ends unfolding', bash(`a='eval "$a"'; eval "$a"`), undefined],
    ['no policy', bash('ls'), null],
    ['half a policy', bash('ls'), '{"format": 1'],
    ['a policy of another format', bash('ls'), JSON.stringify({ ...policy, format: 2 })],
    ['a policy with no blocked paths', bash('ls'), JSON.stringify({ ...policy, blocked: undefined })],
  ])('fails closed on %s', async (_, input, policyText) => {
    expect(await run(input, policyText)).toMatchObject({
      exitCode: 2,
      stderr: expect.stringContaining('could not be checked'),
    });
  });
});
