// The documenter beside the tester, with real trees and processes.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { STAGES, isAlive, until, useHome } from '../support/project.js';
import { HONEST_WORK, SAMPLE_FILES } from '../support/sample.js';

const home = useHome();
const PAGE = 'docs/architecture.md';
const cli = async (project, verb, ...args) => (await project.cli(verb, 'story-001', ...args, '--json')).json;
const onBranch = (project, path) => project.git('show', `story/story-001:${path}`);
const both = (project, nth = 1) => Promise.all(['tester', 'documenter'].map((stage) => project.called(stage, nth)));

it('gives each a tree of its own, and keeps both through a message, a pause, a deleted tree and a cancel', async () => {
  const look = 'ls test docs deps; echo "$STORYRUN_TREE_ID $STORYRUN_MAX_COST_USD"; grep -c normalize src/slug.js';
  const turn = (file) => [
    { write: { [file]: 'Half.\n' }, shell: look, waitFor: 'never' },
    ...Array(4).fill({ shell: look, waitFor: 'go' }),
  ];
  const project = home.project({
    config: {
      setup_command: 'mkdir -p deps && touch deps/ready',
      max_run_cost_usd: 10.25,
      architecture_docs: ['docs/'],
    },
    turns: { tester: turn('test/half.txt'), documenter: turn('docs/half.md') },
  });
  await cli(project, 'run', '--detach');
  const [tester, documenter] = await both(project);
  const [testerSaw, documenterSaw] = [tester, documenter].map(({ shell }) => shell[0].stdout);
  expect(testerSaw).toMatch(/ready[^]*accents.test.js[^]*\nw\w+ 5\n1\n$/);
  expect(documenterSaw).toMatch(/half.md[^]*\nb\w+ 5\n1\n$/);
  expect(testerSaw).not.toContain('half.md');
  expect(documenterSaw).not.toMatch(/ready|accents.test.js/);
  expect(documenter.prompt).toMatch(
    /The tester works at the same time[^]*tests that it writes are not in yours[^]*No dependencies/,
  );
  expect(tester.prompt).not.toContain('works at the same time');
  expect((await project.cli('status', 'story-001')).stdout).toContain('tester, attempt 1; documenter, attempt 1');
  const live = () => JSON.parse(readFileSync(join(project.record(), 'live.json'), 'utf8')).action;
  await until('what both are doing', () => /tester: The scripted.* documenter: The scripted/.test(live()));

  await cli(project, 'steer', 'Name the locale.');
  const steered = await both(project, 2);
  for (const { prompt } of steered) expect(prompt).toContain('Name the locale.');

  expect(await cli(project, 'pause', '--now')).toMatchObject({ status: 'paused' });
  expect([tester, documenter, ...steered].filter(({ pid }) => isAlive(pid))).toEqual([]);
  rmSync(documenter.cwd, { recursive: true });
  await cli(project, 'resume');
  expect((await both(project, 3))[1].shell[0].stdout).toContain('half.md');

  await cli(project, 'cancel');
  expect(['test/half.txt', 'docs/half.md'].map((path) => onBranch(project, path))).toEqual(['Half.', 'Half.']);

  project.release('go');
  expect(await cli(project, 'run')).toMatchObject({ status: 'completed', attempt: 1 });
  for (const path of ['test/half.txt', 'docs/half.md']) expect(onBranch(project, path)).toBe('Half.');
  expect(onBranch(project, PAGE)).toContain('drops accents');
  expect((await project.cli('logs', 'story-001')).stdout).toContain('[documenter] The scripted documenter is at work.');

  expect(existsSync(documenter.cwd)).toBe(true);
  await project.cli('clean', 'story-001');
  expect(existsSync(documenter.cwd)).toBe(false);
});

it("shows the documenter a person's edits, and loses nothing where two edits meet", async () => {
  const [TEST, MINE] = ['test/accents.test.js', `${SAMPLE_FILES[PAGE].trim()} By hand.\n`];
  const project = home.project({
    config: { architecture_docs: ['docs/'] },
    turns: {
      documenter: [
        { blocked: 'Which page?' },
        { shell: 'cat docs/new.md', write: { [TEST]: '// Mine.\n' } },
        { shell: `git diff ${PAGE}`, honest: false, outputs: { 'summary.md': 'Kept.' } },
      ],
    },
  });
  const { worktree, stage } = await cli(project, 'run');
  expect(stage).toBe('documenter');
  project.write({ 'docs/new.md': 'This one.\n', [PAGE]: MINE }, worktree);

  expect(await cli(project, 'run')).toMatchObject({ status: 'completed', attempt: 1 });
  expect(project.stages()).toEqual(STAGES.toSpliced(2, 0, 'documenter', 'documenter'));
  const [, second, third] = project.calls('documenter');
  expect(second.shell[0].stdout).toBe('This one.\n');
  expect(third).toMatchObject({
    cwd: worktree,
    prompt: expect.stringMatching(/could not be joined[^]*\+`slug` drops accents/),
  });
  expect([onBranch(project, PAGE), onBranch(project, TEST)]).toEqual([MINE.trim(), HONEST_WORK.tester[TEST].trim()]);
  const { strays } = project.state();
  expect(strays).toMatchObject([
    { paths: [PAGE], outcome: 'handed-over' },
    { paths: [TEST], outcome: 'undone' },
  ]);
  expect(readFileSync(strays[1].patch, 'utf8')).toContain('+// Mine.');
});

it("sets the second tree up for the project's checks, tears it down, and rebuilds it if it is deleted in mid-turn", async () => {
  const project = home.project({ turns: { documenter: [{ waitFor: 'deleted' }, { shell: 'ls deps/ready' }] } });
  const log = join(project.agentDir, 'torn-down');
  project.configure({
    setup_command: 'mkdir -p deps && touch deps/ready',
    teardown_command: `echo "$STORYRUN_TREE_ID" >> '${log}'`,
    check_commands: ['test -e deps/ready'],
  });
  await cli(project, 'run', '--detach');
  rmSync((await project.called('documenter')).cwd, { recursive: true });
  project.release('deleted');

  expect(await cli(project, 'wait')).toMatchObject({ status: 'completed', attempt: 1 });
  expect(project.stages()).toEqual(STAGES.toSpliced(2, 0, 'documenter'));
  expect(project.calls('documenter')[1].shell).toMatchObject([{ status: 0 }]);
  expect(readFileSync(log, 'utf8').match(/^./gm)).toEqual(['w', 'b', 'c']);
  expect(project.git('ls-tree', '--name-only', 'story/story-001')).not.toContain('deps');
});
