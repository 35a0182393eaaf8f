// A test project whose origin is a new repository on Gitea, with a colleague's clone beside it.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { until, type ProjectOptions, type TestHome } from './project.js';

export async function projectOnGitea(home: TestHome, gitea, options: ProjectOptions) {
  const [name, project] = [await gitea.repository(), home.project(options)];
  const at = (person) => (route, body?) => person(route.replace(' ', ` /repos/${name}`), body);
  const [owner, reviewer, stranger] = [at(gitea.owner), at(gitea.reviewer), at(gitea.stranger)];
  project.env.GITEA_TOKEN = gitea.owner.token;
  project.git('remote', 'add', 'origin', gitea.owner.remote(name));
  project.git('push', '--quiet', 'origin', 'main');
  await until('Gitea to see the push', async () => !(await owner('GET ')).empty);

  const clone = join(project.agentDir, 'colleague');
  project.git('clone', '--quiet', gitea.reviewer.remote(name), clone);
  const colleague = (...args) =>
    execFileSync('git', ['-c', 'user.name=Colleague', ...args], { cwd: clone, env: home.env, stdio: 'pipe' })
      .toString()
      .trim();
  const tipOf = (branch) => colleague('ls-remote', 'origin', `refs/heads/${branch}`).split('\t')[0];
  return {
    ...{ project, name, owner, reviewer, stranger, colleague, tipOf },
    /** Pushes a commit as the reviewer, and returns it. */
    push(branch, files) {
      colleague('fetch', '--quiet');
      colleague('switch', '--quiet', '--detach', `origin/${branch}`);
      project.write(files, clone);
      colleague('add', '--all');
      colleague('commit', '--quiet', '--message', `Change ${Object.keys(files)}`);
      colleague('push', '--quiet', 'origin', `HEAD:${branch}`);
      return colleague('rev-parse', 'HEAD');
    },
    /** The texts of storyrun's own comments. */
    said: async (number = 1) =>
      (await owner(`GET /issues/${number}/comments`))
        .filter(({ user }) => user.login === 'owner')
        .map(({ body }) => body),
  };
}
