import { execFileSync } from 'node:child_process';
import { COVERS, DONE, PASSED, bash, output, putting } from '../agents/replies.js';
import { claudeEnv } from '../support/claude.js';
import { startModelServer } from '../support/model-server.js';
import { useHome } from '../support/project.js';
import { HONEST_WORK } from '../support/sample.js';

const home = useHome({ STORYRUN_HOME: undefined });

it('tells Claude Code within its turn what is not delivered, in a sandbox that has git-crypt files and origin/main', async () => {
  const project = home.project({
    files: { '.gitignore': 'junit.xml\nbuild\nnode_modules/\n' },
    config: {
      agent: { driver: 'claude' },
      sandbox: undefined,
      pipeline: 'quick',
      setup_command: 'mkdir -p node_modules/dep && echo installed-by-setup > node_modules/dep/index.js',
      check_commands: ['git diff --check origin/main', 'grep -q hunter2 db.secret'],
    },
  });
  execFileSync('git-crypt', ['init'], { cwd: project.root, env: project.env });
  project.commit('Add a secret', { '.gitattributes': '*.secret filter=git-crypt\n', 'db.secret': 'hunter2\n' });
  project.git('update-ref', 'refs/remotes/origin/main', 'HEAD');

  const files = {
    'src/build/accents.js': 'export {};\n',
    'src/cli.js': "import './build/accents.js';\n",
    'new.secret': 'swordfish\n',
  };
  const key = `cat ${project.root}/.git/git-crypt/keys/default $(cat .git/objects/info/alternates)/../git-crypt/keys/default`;
  const model = await startModelServer([
    bash(
      `mkdir src/build\n${putting({ ...HONEST_WORK.implementer, ...files })}\n${output('summary.md', 'Accents are dropped.')}`,
    ),
    DONE,
    bash('git add --force src/build/accents.js; git clean -fdXq'),
    DONE,
    bash(`cat node_modules/dep/index.js; ${key}\n${putting(HONEST_WORK.tester)}\n${output('tests.json', COVERS)}`),
    DONE,
    bash(output('verdict.json', PASSED)),
    DONE,
  ]);
  Object.assign(project.env, claudeEnv({ url: model.url, home: home.env.HOME! }));
  try {
    const { json, stderr } = await project.cli('run', 'story-001', '--json');
    expect({ ...json, stderr }).toMatchObject({ status: 'completed', attempt: 1 });
  } finally {
    await model.close();
  }

  expect(project.state().turns.map(({ stage }) => stage)).toEqual(['implementer', 'tester', 'verifier']);
  expect(model.requests[2].raw).toMatch(/src\/cli\.js needs src\/build\/accents\.js.*`build` in \.gitignore/);
  expect(model.requests[5].raw).toMatch(/installed-by-setup(\\ncat: [^:]*default: No such file or directory){2}/);
  expect(project.git('show', 'story/story-001:src/build/accents.js')).toBe('export {};');
  expect(project.git('cat-file', 'blob', 'story/story-001:new.secret')).toMatch(/^\0GITCRYPT/);
  expect(project.git('cat-file', '--filters', 'story/story-001:new.secret')).toBe('swordfish');
});
