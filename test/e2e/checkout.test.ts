import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { useHome } from '../support/project.js';
import { fingerprint } from '../support/repo.js';

const home = useHome();

it("leaves the person's repository as it was, though agents commit, stash, switch branch and install hooks", async () => {
  const hookRan = join(home.folder, 'hook-ran');
  const hooks = ['pre-commit', 'post-checkout', 'reference-transaction'].map(
    (name) => `printf '#!/bin/sh\\ntouch ${hookRan}\\n' > .git/hooks/${name} && chmod +x .git/hooks/${name}`,
  );
  const more = ['git stash clear', 'git branch -D topic', 'git config user.name Agent', ...hooks];
  const project = home.project({
    turns: {
      implementer: { shell: ['git commit --all --message Mine', 'git tag mine', 'git branch --force topic HEAD'] },
      tester: { shell: ['git stash --include-untracked', 'git switch --create elsewhere', 'git stash apply', ...more] },
      documenter: { shell: ['git branch --force topic HEAD', ...more] },
    },
  });
  project.git('branch', 'topic');
  project.write({ 'src/slug.js': '// stashed\n' });
  project.git('stash');
  project.git('switch', '--create', 'mine-too');
  project.write({ 'staged.txt': 'staged\n' });
  project.git('add', 'staged.txt');
  project.write({ 'src/slug.js': '// not staged\n', 'untracked.txt': 'untracked\n' });
  const before = fingerprint(project.root);

  const { json } = await project.cli('run', 'story-001', '--json');

  expect(json).toMatchObject({ status: 'completed', attempt: 1 });
  expect(project.calls().flatMap(({ shell }) => shell.filter(({ status }) => status !== 0))).toEqual([]);
  const expected = { ...before, refs: { ...before.refs, 'refs/heads/story/story-001': json.commit } };
  expect(fingerprint(project.root)).toEqual(expected);
  expect(project.git('log', '--format=%an', 'main..story/story-001')).toBe('Test\nTest');
  expect(project.git('show', 'story/story-001:src/slug.js')).toContain('normalize');
  expect(existsSync(hookRan)).toBe(false);

  // The controls: the hooks work, and the same deed in the person's repository would show.
  project.git('-C', json.worktree, 'branch', 'control');
  expect(existsSync(hookRan)).toBe(true);
  project.git('stash', 'clear');
  expect(fingerprint(project.root)).not.toEqual(expected);
});
