import { readFileSync, readdirSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { STAGES, useHome } from '../support/project.js';

const home = useHome();
const run = (project, id = 'story-001') => project.cli('run', id, '--json');

/** Cuts the files below `folder` whose paths match to a share of their size, and gives those paths. */
function cut(folder: string, pattern: RegExp, share: number) {
  const names = readdirSync(folder, { recursive: true }).filter(
    (name) => pattern.test(name) && statSync(join(folder, name)).isFile(),
  );
  for (const file of names.map((name) => join(folder, name))) {
    const part = readFileSync(file).subarray(0, Math.floor(statSync(file).size * share));
    // Git's objects are read-only.
    rmSync(file);
    writeFileSync(file, part);
  }
  return names;
}

it.each([0, 0.5])(
  'completes a stopped run, with no turn paid twice, when its derived files are cut to %d of their size',
  async (share) => {
    const project = home.project({
      config: { setup_command: 'true' },
      turns: { tester: [{ blocked: 'Which accents?' }] },
    });
    await run(project);
    const { dir, record } = project.state().where;
    const derived = /^(baseline|\w+-setup|env|plans\/\w+|steps\/.*)\.json$|\.index$|\.git\/index$|^store\.git\/refs\//;
    expect(cut(dir, derived, share)).toEqual(
      expect.arrayContaining(['baseline.json', 'store.git/worktree.index', 'store.git/refs/storyrun/base']),
    );
    const made = project.git('rev-parse', 'story/story-001:src/slug.js', 'story/story-001:src', 'story/story-001:docs');
    const objects = new RegExp(`${made}\n${project.state().tree}`.replace(/^../gm, '$&/').replaceAll('\n', '|'));
    expect(cut(join(dir, 'store.git/objects'), objects, 0)).toHaveLength(4);
    cut(record, /./, share);
    cut(home.dir, /^(accounts|results|history|suite-times|projects)\//, share);

    expect((await run(project)).json).toMatchObject({ status: 'completed', attempt: 1 });
    expect(project.stages()).toEqual(STAGES.toSpliced(1, 0, 'tester'));
    expect(project.git('show', 'story/story-001:src/slug.js')).toContain('normalize');

    for (const [name, ...flags] of [['report.md'], ['report.json', '--json']]) {
      const [whole, shown] = [
        readFileSync(join(record, name), 'utf8'),
        (await project.cli('report', 'story-001', ...flags)).stdout,
      ];
      truncateSync(join(record, name), Math.floor(whole.length * share));
      expect((await project.cli('report', 'story-001', ...flags)).stdout).toBe(shown);
      expect(readFileSync(join(record, name), 'utf8')).toBe(whole);
    }
  },
);

it('cancels a run whose plan and environment are damaged', async () => {
  const project = home.project({ turns: { implementer: [{ blocked: 'Which accents?' }] } });
  await run(project);
  const { dir } = project.state().where;
  await project.cli('down');
  cut(dir, /^env\.json$|^plans\//, 0);
  expect((await project.cli('cancel', 'story-001', '--json')).json.status).toBe('cancelled');
});

it('resumes a cancelled run under a changed config when both copies of its plan are lost', async () => {
  const project = home.project({ story: { pipeline: 'quick' }, turns: { implementer: [{ blocked: 'Which?' }] } });
  await run(project);
  await project.cli('cancel', 'story-001');
  await project.cli('wait', 'story-001');
  await project.cli('down');
  cut(project.state().where.dir, /^plans\//, 0);
  cut(project.record(), /^plan\.json$/, 0);
  project.configure({ max_retries: 1 });
  expect((await run(project)).json.status).toBe('completed');
});

it('takes a turn again when the note of how it began is damaged', async () => {
  const project = home.project({ story: { pipeline: 'quick' }, turns: { tester: [{ waitFor: 'never' }] } });
  await project.cli('run', 'story-001', '--detach');
  await project.called('tester');
  await project.cli('down');
  cut(project.state().where.dir, /opening\.json$/, 0);
  expect((await run(project)).json.status).toBe('completed');
  expect(project.stages()).toEqual(['implementer', 'tester', 'tester', 'verifier']);
});

it('names a damaged state that Temporal cannot restore, and runs the other stories', async () => {
  const project = home.project({
    stories: { 'story-002': { pipeline: 'quick' } },
    turns: { implementer: [{ blocked: 'Which?' }] },
  });
  await project.cli('run', '--all');
  cut(project.state().where.dir, /^state\.json$/, 0);
  rmSync(join(project.state().where.dir, 'payloads'), { recursive: true });
  const damaged = expect.stringContaining('story-001/state.json is damaged');
  expect(await project.cli('digest', 'batch-001')).toMatchObject({ exitCode: 0, stderr: damaged });
  expect((await project.cli('run', '--all')).stderr).toEqual(damaged);
  expect(await project.cli('status', '--json')).toMatchObject({
    json: [{ id: 'story-002', status: 'completed' }],
    stderr: damaged,
  });
});
