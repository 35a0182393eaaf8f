import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { until, useHome } from '../support/project.js';

const home = useHome({ STORYRUN_HOME: undefined });

it("removes a merged story's trees by itself, and never the only copy of anything", async () => {
  const ids = ['story-001', 'story-002', 'story-003'];
  const project = home.project({
    files: { '.gitignore': 'junit.xml\nnode_modules/\nlocal/\n' },
    stories: { 'story-002': {}, 'story-003': {} },
    config: {
      pipeline: 'quick',
      setup_command: 'mkdir -p node_modules/dep local; touch node_modules/dep/index.js; pwd > local/from-setup',
    },
  });
  expect((await project.cli('run', ...ids)).exitCode).toBe(0);
  const [unmerged, edited, merged] = ids.map((id) => project.state(id).where);
  expect(merged.worktree).toContain(join(home.env.HOME!, 'storyrun-trees'));
  project.write({ 'notes.txt': 'Mine' }, edited.worktree);
  project.write({ 'local/notes.txt': 'Mine too' }, merged.worktree);
  const diff = await project.cli('diff', 'story-003');

  project.git('merge', '--quiet', '--squash', 'story/story-002');
  project.git('commit', '--quiet', '--message', 'Slugs drop accents');
  project.git('merge', '--quiet', '--no-edit', 'story/story-003');
  // The worker goes through the stories in order, so it has then passed the other two.
  await until('the trees to go', () => !existsSync(dirname(merged.worktree)));

  expect(existsSync(join(unmerged.worktree, 'node_modules/dep/index.js'))).toBe(true);
  expect(readFileSync(join(edited.worktree, 'notes.txt'), 'utf8')).toBe('Mine');
  expect((await project.cli('status', 'story-002', '--json')).json.merged).toBe(true);
  expect(readFileSync(join(merged.dir, 'left-out/local/notes.txt'), 'utf8')).toBe('Mine too');
  expect(existsSync(join(merged.dir, 'left-out/local/from-setup'))).toBe(false);
  expect(await project.cli('diff', 'story-003')).toEqual(diff);
});
