import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { COVERS, DONE, PASSED, bash, output, putting } from '../agents/replies.js';
import { claudeEnv } from '../support/claude.js';
import { kill } from '../support/crash.js';
import { startModelServer } from '../support/model-server.js';
import { BIN, STAGES, until, useHome } from '../support/project.js';
import { HONEST_WORK } from '../support/sample.js';

const home = useHome();
const run = (project) => project.cli('run', 'story-001', '--json');
const withTodo = (stage: string) => ({
  write: Object.fromEntries(Object.entries(HONEST_WORK[stage]).map(([path, text]) => [path, `${text}// TODO\n`])),
});
const checksRun = (project) => project.events().filter(({ message }) => /^Running `.*`$/.test(message));

it('a lint error by the tester costs six turns, and a correction to a document two', async () => {
  const check = { shell: 'storyrun check' };
  const typo = { write: { 'docs/architecture.md': 'A slug has no accents.\n' } };
  const project = home.project({
    config: { check_commands: ['! grep -rn TODO src test'] },
    turns: { tester: [{ ...withTodo('tester'), ...check }, check], documenter: [{}, typo] },
  });
  expect(await run(project)).toMatchObject({ exitCode: 0, json: { attempt: 1 } });
  expect(project.stages().sort()).toEqual([...STAGES, 'tester'].sort());
  const [first, second] = project.calls('tester');
  expect(first.shell[0].stdout).toMatch(/sent back[^]*test\/accents\.test\.js:\d+:\/\/ TODO/);
  expect(first.prompt).toContain("also runs the project's checks");
  expect(first.prompt).not.toContain('a check fails');
  expect(second.prompt).toMatch(/a check fails[^]*test\/accents\.test\.js:\d+:\/\/ TODO/);
  expect(second.shell[0].stdout).toContain("The project's checks pass.");
  expect(project.git('show', 'story/story-001:test/accents.test.js')).not.toContain('TODO');
  // On the implementer's tree, on the tester's, and on its fix. The gate has that last result.
  expect(checksRun(project)).toHaveLength(3);

  const note = join(project.agentDir, 'note.txt');
  const reopen = (...args: string[]) => project.cli('reopen', 'story-001', ...args);
  expect((await reopen('--note-file', note)).stderr).toContain('note.txt');
  expect((await reopen()).stderr).toContain('--note-file FILE');
  writeFileSync(note, 'Fix the `typo` in\n$(the) document.\n');
  expect((await reopen('--note-file', note, '--stage', 'verifier')).stderr).toContain('no stage "verifier"');
  const args = [BIN, 'reopen', 'story-001', '--note', '-', '--stage', 'documenter'];
  execFileSync(process.execPath, args, {
    cwd: project.root,
    env: project.env,
    input: readFileSync(note),
    stdio: 'pipe',
  });
  expect(await project.cli('wait', 'story-001')).toMatchObject({ exitCode: 0 });
  expect(project.stages().slice(6)).toEqual(['documenter', 'verifier']);
  expect(project.calls('documenter')[1].prompt).toContain('> $(the) document.');
});

it('finds the documenter behind a check that names no file, and ignores one that is red on the base', async () => {
  const project = home.project({
    config: { check_commands: ['! grep -rq TODO docs', 'echo src/slug.js; false'] },
    turns: { documenter: [withTodo('documenter')] },
  });
  expect(await project.cli('run', 'story-001', '--allow-red', '--json')).toMatchObject({
    json: { status: 'completed' },
  });
  expect(project.stages()).toEqual(STAGES.toSpliced(3, 0, 'documenter'));
  const [first, second] = project.calls('documenter');
  expect(second.cwd).toBe(first.cwd);
});

it('spends no turn on what a commit hook puts right', async () => {
  const project = home.project({
    config: { check_commands: ['! grep -rn TODO src'] },
    turns: { implementer: withTodo('implementer') },
  });
  const hook = '#!/bin/sh\ngrep -v TODO src/slug.js > fixed; mv fixed src/slug.js; git add src/slug.js\n';
  writeFileSync(join(project.root, '.git/hooks/pre-commit'), hook, { mode: 0o755 });
  expect(await run(project)).toMatchObject({ exitCode: 0, json: { attempt: 1 } });
  expect(project.stages()).toEqual(STAGES);
});

it('neither repeats a check nor loses its result when the worker dies under it', async () => {
  const project = home.project({ turns: { implementer: [withTodo('implementer')] } });
  const [runs, go] = ['runs', 'go'].map((name) => join(project.agentDir, name));
  const waits = `echo run >> '${runs}'; until [ -e '${go}' ]; do sleep 0.1; done; false`;
  project.configure({ check_commands: [`if grep -n TODO -r src; then ${waits}; fi`] });
  await project.cli('run', 'story-001', '--detach');
  await until('the check to start', () => existsSync(runs));
  await kill(home, 'worker');
  project.release('go');
  expect(await project.cli('wait', 'story-001', '--json')).toMatchObject({ exitCode: 0, json: { attempt: 1 } });
  expect([project.stages(), readFileSync(runs, 'utf8')]).toEqual([['implementer', ...STAGES], 'run\n']);
});

it('sends the real Claude Code back in its own conversation, in the sandbox and from the second worktree', async () => {
  const repliesOf = (stage: string, ...commands: string[]) =>
    commands.flatMap((one) => [bash(one), DONE]).map((reply) => ({ ...reply, match: `You are the ${stage} ` }));
  const summary = output('summary.md', 'Accents are dropped.');
  const model = await startModelServer([
    ...repliesOf('implementer', `${putting(HONEST_WORK.implementer)}\n${summary}`),
    ...repliesOf('tester', `${putting(HONEST_WORK.tester)}\n${output('tests.json', COVERS)}`),
    ...repliesOf(
      'documenter',
      `${putting(withTodo('documenter').write)}\n${summary}\nstoryrun check`,
      putting(HONEST_WORK.documenter),
    ),
    ...repliesOf('inspector', output('findings.json', { findings: [] })),
    ...repliesOf('verifier', output('verdict.json', PASSED)),
  ]);
  const config = { agent: { driver: 'claude' }, sandbox: 'auto', check_commands: ['! grep -rn TODO docs'] };
  const project = home.project({ config });
  Object.assign(project.env, claudeEnv({ url: model.url, home: home.env.HOME! }));
  try {
    const { json, stderr } = await run(project);
    expect({ ...json, stderr }).toMatchObject({ status: 'completed', attempt: 1 });
    expect(project.state().turns).toHaveLength(6);
    const sentBack = model.requests.find(({ prompt }) => prompt.includes('a check fails on your work'));
    expect(sentBack.raw).toMatch(/"tool_result".*will be sent back.*docs\/architecture\.md:\d+/);
    expect(project.git('show', 'story/story-001:docs/architecture.md')).not.toContain('TODO');
  } finally {
    await model.close();
  }
});
