import { existsSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { readSchedule } from '../../src/schedules/store.js';
import { STAGES, useHome } from '../support/project.js';

// The default home, so that the trees lie outside it.
const home = useHome({ STORYRUN_HOME: undefined });

function rename(project, name = 'renamed') {
  const [old, root] = [project.root, join(project.root, '..', name)];
  renameSync(old, root);
  Object.assign(project, { root });
  return old;
}

it('goes on with a stopped run, its briefs and its schedules, and pays for no turn twice', async () => {
  const finding = {
    about: 'surroundings',
    title: 'Empty titles crash',
    body: 'It throws.',
    category: 'correctness',
    severity: 2,
    confidence: 'high',
    paths: ['src/slug.js'],
  };
  const project = home.project({ turns: { documenter: [{ blocked: 'Which page?' }] } });
  project.write({ 'brief.json': JSON.stringify(finding) }, project.agentDir);
  await project.cli('briefs', '--add', join(project.agentDir, 'brief.json'));
  expect((await project.cli('sync', '--json')).json.filed).toHaveLength(1);
  await project.cli('schedule', 'add', 'sync', '--at', '03:00');
  const stopped = (await project.cli('run', 'story-001', '--json')).json;
  expect(stopped).toMatchObject({ status: 'escalated', worktree: expect.stringContaining('/storyrun-trees/') });

  const old = rename(project);
  const { json } = await project.cli('run', 'story-001', '--json');
  expect(json).toMatchObject({ status: 'completed', project: project.root, workflow_id: stopped.workflow_id });
  expect(project.stages()).toEqual(STAGES.toSpliced(2, 0, 'documenter'));
  expect(project.git('show', 'story/story-001:src/slug.js')).toContain('normalize');
  expect(project.events().at(-1).event).toBe('completed');
  expect((await project.cli('briefs', '--json')).json).toMatchObject([{ title: finding.title, status: 'filed' }]);
  const [{ name }] = (await project.cli('schedule', 'list', '--json')).json;
  const key = { project: json.workflow_id.split('/')[0], name };
  expect((await readSchedule(join(home.env.HOME, '.local/state/storyrun'), key)).where.cwd).toBe(project.root);
  expect((await project.cli('schedule', 'remove', name)).exitCode).toBe(0);
  expect(existsSync(old)).toBe(false);
});

it('cancels and cleans a run', async () => {
  const project = home.project({ turns: { tester: [{ blocked: 'Which accents?' }] } });
  const { worktree } = (await project.cli('run', 'story-001', '--json')).json;
  rename(project);
  expect((await project.cli('cancel', 'story-001', '--json')).json.status).toBe('cancelled');
  expect(existsSync(worktree)).toBe(true);
  expect((await project.cli('clean', '--json')).json).toEqual({ removed: [{ id: 'story-001', worktree }], kept: [] });
  expect(existsSync(worktree)).toBe(false);
});

it('keeps a turn that was running during the move', async () => {
  const project = home.project({ turns: { implementer: [{ waitFor: 'go' }] } });
  await project.cli('run', 'story-001', '--detach');
  await project.called('implementer');
  rename(project);
  await project.cli('status');
  project.release('go');
  expect((await project.cli('wait', 'story-001', '--json')).json.status).toBe('completed');
  expect(project.stages()).toEqual(STAGES);
});
