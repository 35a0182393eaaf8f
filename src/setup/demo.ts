import { appendFile, cp, mkdtemp, realpath, rename } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Git } from '../platform/git/command.js';
import { packagePath } from '../platform/package.js';

export type DemoAgent = 'scripted' | 'claude';
export type DemoKind = 'story' | 'build';

const PROJECTS = {
  story: { template: 'templates/demo', name: 'slugs', message: 'Turn titles into slugs' },
  build: { template: 'templates/demo-build', name: 'shelf', message: 'Start a reading list' },
};
const REPORTER = 'scripts/junit.js';

// The demo must work with no git identity, and must not run the person's hooks or ask for their signing key.
const GIT_SETTINGS = {
  'user.name': 'storyrun demo',
  'user.email': 'demo@storyrun.invalid',
  'commit.gpgSign': 'false',
  'core.hooksPath': '.git/hooks',
};

export const makeDemoFolder = async (): Promise<string> => realpath(await mkdtemp(join(tmpdir(), 'storyrun-demo-')));

/** Makes the demo's repository in `folder`, with the scripted agent beside it, and returns its path. */
export async function createDemoProject(folder: string, agent: DemoAgent, kind: DemoKind = 'story'): Promise<string> {
  const { template, name, message } = PROJECTS[kind];
  const root = join(folder, name);
  await cp(packagePath(template), folder, { recursive: true });
  await rename(join(folder, 'project'), root);
  if (kind === 'build') await cp(packagePath(`templates/demo/project/${REPORTER}`), join(root, REPORTER));
  // npm leaves a file named .gitignore out of a package.
  await rename(join(root, 'gitignore'), join(root, '.gitignore'));
  const settings =
    agent === 'claude'
      ? { driver: 'claude' }
      : { driver: 'command', command: [process.execPath, join(folder, 'agent.mjs')] };
  // The scripted agent is storyrun's own code, and the demo has to work on a machine that has no sandbox yet.
  const sandbox = agent === 'claude' ? '' : 'sandbox: none\n';
  await appendFile(join(root, '.harness', 'config.yaml'), `agent: ${JSON.stringify(settings)}\n${sandbox}`);

  const git = Git.at(root);
  await git.run(['init', '--quiet', '--template=', '--initial-branch=main']);
  for (const setting of Object.entries(GIT_SETTINGS)) await git.run(['config', ...setting]);
  await git.run(['add', '--all', '--force']);
  await git.run(['commit', '--quiet', '--message', message]);
  return root;
}
