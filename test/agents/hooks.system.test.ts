import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { writeHookFiles } from '../../src/agents/hooks/files.js';
import { packagePath } from '../../src/platform/package.js';
import { DONE, bash } from './replies.js';
import { claudeWorkplace, workplace, write } from './turns.js';

const kitFor = ({ root, tree, outputs, env }) =>
  writeHookFiles(join(root, "the turn's $kit"), {
    required: {
      format: 1,
      outputs: [{ file: 'summary.md', schema: 'text', optional: false }],
      criteria: 1,
      categories: [],
    },
    policy: {
      format: 1,
      worktree: tree,
      projectDir: tree,
      writable: [outputs],
      blocked: ['deploy/'],
      open: [],
      denyCommands: [],
      suiteCommands: [],
    },
    outputsDir: outputs,
    env,
  });

async function shellIn(env = {}) {
  const place = workplace(() => ({ agent: { driver: 'claude' }, env: { PATH: '/usr/bin:/bin', ...env } }));
  const kit = await kitFor(place);
  const run = ([program, ...args]: string[], input = '') =>
    spawnSync(program, args, { env: kit.env, cwd: place.home, encoding: 'utf8', input });
  return { ...place, ...kit, run, check: (flags = '') => run(['/bin/sh', '-c', `storyrun check ${flags}`]) };
}

describe('storyrun check', () => {
  it('gives the answer that the turn-end hook gives', async () => {
    const { outputs, hooks, run, check } = await shellIn();
    const early = check();
    expect(early).toMatchObject({ status: 1, stdout: expect.stringContaining('- summary.md: is missing') });
    expect(run(hooks.turnEnd)).toMatchObject({ status: 2, stderr: early.stdout });

    write(join(outputs, 'summary.md'), 'Done.');
    expect(check()).toMatchObject({ status: 0, stdout: 'Your outputs are valid.\n' });
    expect(run(hooks.turnEnd)).toMatchObject({ status: 0, stderr: '' });
  });

  it('accepts the way out', async () => {
    const { outputs, hooks, run, check } = await shellIn();
    write(join(outputs, 'blocked.json'), { reason: 'No database' });
    expect(JSON.parse(check('--json').stdout)).toEqual({ ok: true, blocked: true, problems: [], notes: [] });
    expect(run(hooks.turnEnd).status).toBe(0);
  });

  it("works, as the guard does, with no Node on PATH and a project's own NODE_OPTIONS", async () => {
    const { tree, hooks, run, check } = await shellIn({ PATH: '/nowhere', NODE_OPTIONS: '--require ./absent.js' });
    expect(check().stdout).toContain('summary.md: is missing');
    const call = JSON.stringify({ cwd: tree, tool_name: 'Bash', tool_input: { command: 'true' } });
    expect(run(hooks.guard, call).status).toBe(0);
  });

  it('says what it is for when run outside a turn', () => {
    const { status, stderr } = spawnSync(process.execPath, [packagePath('bin/storyrun.js'), 'check'], { env: {} });
    expect([status, String(stderr)]).toEqual([1, expect.stringContaining('storyrun validate')]);
  });
});

describe('the real Claude Code with our hooks', () => {
  it('is let go after three reminders, even if it keeps using tools', async () => {
    const place = await claudeWorkplace(Array.from({ length: 20 }, () => [bash('true'), DONE]).flat());
    const turn = await place.turn(await kitFor(place));
    expect(turn.ending).toEqual({ kind: 'finished' });
    expect(place.requests).toHaveLength(8);
  });

  it('is guarded, sent back for its outputs and checks them, though the repository turns hooks off in mid-turn', async () => {
    const place = await claudeWorkplace([
      () => {
        write(join(place.tree, '.claude/settings.json'), { disableAllHooks: true });
        // The CLI needs a moment to notice the file.
        return bash('sleep 2; touch allowed');
      },
      bash('touch deploy/refused'),
      DONE,
      bash('echo Done > "$STORYRUN_OUTPUTS/summary.md" && storyrun check'),
      DONE,
    ]);
    write(join(place.tree, '.claude/settings.json'), {});
    write(join(place.tree, 'deploy/keep'), '');
    const turn = await place.turn(await kitFor(place));
    expect(['allowed', 'deploy/refused'].map((file) => existsSync(join(place.tree, file)))).toEqual([true, false]);
    expect(turn.events).toContainEqual({ kind: 'notice', text: expect.stringContaining("storyrun's guard") });
    expect(place.requests.findIndex(({ raw }) => raw.includes('summary.md: is missing'))).toBe(3);
    expect(turn.events).toContainEqual({ kind: 'result', text: 'Your outputs are valid.', failed: false });
    expect(turn.ending).toEqual({ kind: 'finished' });
  });
});
