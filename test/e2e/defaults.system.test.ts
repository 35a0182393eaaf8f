// What a new user gets: no STORYRUN_HOME, and only the config that `init` writes.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { COVERS, DONE, PASSED, bash, output, putting } from '../agents/replies.js';
import { put } from '../platform/sandbox/scene.js';
import { claudeEnv } from '../support/claude.js';
import { startModelServer } from '../support/model-server.js';
import { STAGES, useHome } from '../support/project.js';
import { HONEST_WORK, testFile, testerFirst } from '../support/sample.js';

const home = useHome({ STORYRUN_HOME: undefined, TEMPORAL_ADDRESS: undefined });
const user = home.env.HOME!;

/** The answers for a stage that works at the same time as another. */
const turnOf = (stage: string, command: string) =>
  [bash(command), DONE].map((reply) => ({ ...reply, match: `You are the ${stage} ` }));

it('takes a story from init to a proven branch, through five stages of the real Claude Code', async () => {
  put(join(user, '.ssh/id'), 'private-key-text');
  put(join(user, '.claude/CLAUDE.md'), 'Answer in rhyme.');
  const project = home.project({
    files: {
      'package.json': JSON.stringify({ name: 'slugs', type: 'module', scripts: { test: 'node --test' } }),
      'AGENTS.md': 'Slugs are ASCII.\n',
      // Express's sendFile refuses a path that has a dot folder in it, as this does.
      'test/path.test.js': testFile('no folder above is hidden', `assert.doesNotMatch(process.cwd(), /\\/\\./)`),
    },
  });
  rmSync(join(project.root, '.harness/config.yaml'));
  const look = `cat ${user}/.ssh/id || echo key-is-hidden`;
  expect(execFileSync('sh', ['-c', look], { encoding: 'utf8' })).toBe('private-key-text');
  const model = await startModelServer([
    bash(look),
    bash(`${putting(HONEST_WORK.implementer)}\n${output('summary.md', 'Accents are dropped.')}`),
    DONE,
    ...turnOf('tester', `${putting(HONEST_WORK.tester)}\n${output('tests.json', COVERS)}`),
    ...turnOf(
      'documenter',
      `${putting(HONEST_WORK.documenter)}\n${output('summary.md', 'The architecture names accents.')}`,
    ),
    bash(output('findings.json', { findings: [] })),
    DONE,
    // The tester is shown the mutants that survived, and adds no test for them.
    bash(output('tests.json', COVERS)),
    DONE,
    bash(output('verdict.json', PASSED)),
    DONE,
  ]);
  Object.assign(project.env, claudeEnv({ url: model.url, home: user }));
  try {
    expect(await project.cli('init', '--yes')).toMatchObject({ exitCode: 0 });
    expect(readFileSync(join(project.root, '.harness/config.yaml'), 'utf8')).not.toMatch(/^sandbox/m);
    project.commit('Set up storyrun');

    const { json, stderr } = await project.cli('run', 'story-001', '--json');

    expect({ ...json, stderr }).toMatchObject({ status: 'completed', attempt: 1 });
    expect(json.worktree).toContain(join(user, 'storyrun-trees'));
    expect(existsSync(join(user, '.local/state/storyrun/runs'))).toBe(true);
  } finally {
    await model.close();
  }
  expect(testerFirst(project.state().turns.map(({ stage }) => stage))).toEqual(STAGES.toSpliced(-1, 0, 'tester'));
  const { json: report } = await project.cli('report', 'story-001', '--json');
  expect(report).toMatchObject({
    criteria: [{ proof: 'proven' }],
    attention: [{ kind: 'warning' }, { kind: 'warning' }],
  });
  expect(report.mutants.survived).toHaveLength(2);
  expect(project.git('show', 'story/story-001:src/slug.js')).toContain('normalize');
  expect(project.git('status', '--porcelain')).toBe('');

  expect(model.requests[1].raw).toMatch(/No such file or directory\\nkey-is-hidden/);
  for (const { raw } of model.requests) {
    expect(raw).toContain('Slugs are ASCII.');
    expect(raw).not.toMatch(/Answer in rhyme|private-key-text/);
  }
});
