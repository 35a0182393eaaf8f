import { existsSync, readFileSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { agrees, contract, objects, scores, spec } from '../build/samples.js';
import { isAlive, noCapacity, until, useHome } from '../support/project.js';
import { testFile } from '../support/sample.js';

const LONG = 900_000;
const MARKER = 'zebra7741';
const home = useHome();

/** A project with no test command, so that only the contract's checks run. */
const bare = (turns, more = {}) =>
  home.project({
    config: { test_command: undefined, test_report: undefined, test_selection_command: undefined },
    turns,
    ...more,
  });
const hands = (outputs, more = {}) => ({ outputs, ...more });
const checksFile = (file) => hands(contract({ profile: 'static', checks: [{ file }] }));

// All that an agent can read by following what it was given, with each parent up to and with the temporary folder.
const SEARCH = `
  env; git log --all 2>&1
  for path in "$PWD" "$STORYRUN_OUTPUTS" "$STORYRUN_DEBT" "$TMPDIR" "\${PATH%%:*}"; do
    while [ "$path" != '${home.folder}' ] && [ "$path" != / ]; do top=$path; path=$(dirname "$path"); done
    [ "$path" = / ] && echo "Elsewhere: ${MARKER}" && continue
    echo "Searched $top"; grep -rIoh -e '.\\{0,20\\}${MARKER}' -e '${home.dir}' "$top" | sort -u
  done`;

it(
  'starts in an empty repository, outlasts a pause and a kill, and keeps its evaluator blind',
  async () => {
    const temp = join(home.folder, 'temp');
    const summary = { 'summary.md': `I did it, ${MARKER}.` };
    const nosy = { command: `git log; grep -r 'I did [i]t' .; cat wave.txt` };
    const commands = { test_command: 'sh test/greet.sh' };
    const project = bare({
      planner: hands(spec(`Greet ${MARKER}`, 'Wave')),
      'contract-author': [
        hands(contract()),
        hands(contract({ commands })),
        hands(contract({ checks: [nosy], no_failing_test: 'It adds a picture.' })),
      ],
      'contract-critic': [hands(objects()), noCapacity(2), hands(agrees), hands(agrees)],
      generator: [
        hands(summary, { write: { 'test/greet.sh': 'sh greet.sh | grep hello\n' } }),
        hands(summary, { write: { 'greet.sh': 'echo hello\n' }, waitFor: 'go' }),
        hands(summary, { write: { 'wave.txt': 'o/\n' }, shell: SEARCH }),
      ],
      evaluator: [hands(scores()), hands(scores(), { shell: SEARCH })],
    });
    for (const name of readdirSync(project.root).filter((other) => other !== '.harness'))
      rmSync(join(project.root, name), { recursive: true });
    project.git('init', '--quiet', '--initial-branch=main');
    project.write({ 'temp/.keep': '' }, home.folder);
    Object.assign(project.env, { TMPDIR: temp, PWD: project.root });

    const waiting = await project.cli('build', `Greet people, ${MARKER}`, '--json');
    expect(waiting).toMatchObject({ exitCode: 2, json: { id: 'build-001', status: 'waiting', phase: 'approval' } });
    expect((await project.cli('approve', 'build-001')).exitCode).toBe(0);

    await until('the second attempt', () => project.calls('generator')[1], LONG);
    const { worker_pid } = (await project.cli('up', '--json')).json;
    expect((await project.cli('status', 'build-001')).stdout).toContain('phase generate, sprint 1, attempt 2');
    process.kill(worker_pid, 'SIGKILL');
    await until('the worker to die', () => !isAlive(worker_pid));
    project.release('go');
    const { exitCode, json, stderr } = await project.cli('run', 'build-001', '--json');
    expect({ exitCode, stderr }).toMatchObject({ exitCode: 0 });

    expect(
      project
        .stages()
        .map((stage) => stage.replace('contract-', ''))
        .join(' '),
    ).toBe(
      'planner author critic author critic critic generator generator evaluator author critic generator evaluator',
    );
    const [, mending, control] = project.calls('generator');
    expect(mending.prompt).toContain('The suite gate is red');
    expect(project.git('log', '--format=%s', json.branch).split('\n')).toEqual([
      'build-001: Add the documents of sprint 2',
      'build-001: Wave',
      'build-001: Add the documents of sprint 1',
      `build-001: Greet ${MARKER}`,
      'Start the project',
    ]);
    expect(project.git('branch', '--format=%(refname:short)')).toBe('build/build-001');

    const [, blind] = project.calls('evaluator');
    const seen = `${blind.prompt}\n${blind.shell[0].stdout}`;
    expect(seen).toMatch(/wave\.txt[^]*not a git repository[^]*Searched /);
    for (const secret of [MARKER, home.dir, project.root]) expect(seen).not.toContain(secret);
    const named = blind.prompt.match(/(?<=`)\/[^`]+/g);
    expect(named.filter((path) => !path.startsWith(join(blind.cwd, '..')))).toEqual([]);
    for (const place of ['Greet people,', 'I did it,', 'build-001: Greet'])
      expect(control.shell[0].stdout).toContain(`${place} ${MARKER}`);
    for (const { prompt } of project.calls()) expect(prompt).not.toMatch(/\b(story|verifier)\b/);

    expect((await project.cli('diff', 'build-001', '--name-status')).stdout).toMatch(/greet\.sh[^]*wave\.txt/);
    expect((await project.cli('reopen', 'build-001', '--note', 'More')).stderr).toContain('--base build/build-001');
    project.write({ '.harness/config.yaml': null });
    expect((await project.cli('run', 'story-001')).stderr).toContain('storyrun init');
  },
  LONG,
);

it(
  "works in place and loses nothing of the person's, through a pivot and a failed sprint",
  async () => {
    const project = bare(
      {
        planner: hands(spec('Greet', 'Wave')),
        'contract-author': [checksFile('greet.txt'), checksFile('wave.txt')],
        generator: [
          { write: { '.gitignore': '', 'first.txt': '1' }, shell: 'git commit -q --allow-empty -m Meanwhile' },
          { write: { 'second.txt': '2' } },
          { write: { 'wave.txt': 'o/' } },
        ],
      },
      { files: { '.gitignore': '.env\n', '.env': 'KEY=1', 'docs/sprints/sprint-4/spec.md': 'Old.' } },
    );
    const read = (path) => readFileSync(join(project.root, path), 'utf8');
    const flags = ['--in-place', '--no-negotiation', '--no-evaluator', '--clean-attempts', '--max-attempts', '2'];
    const main = project.git('rev-parse', 'main');
    project.write({ 'mine.txt': 'one\n' });
    expect(await project.cli('build', 'Greet', ...flags)).toMatchObject({
      exitCode: 1,
      stderr: expect.stringContaining('mine.txt'),
    });
    project.write({ 'mine.txt': null });

    expect((await project.cli('build', 'Greet', ...flags)).stdout).toContain('Sprint 5: Greet');
    const theirs = project.commit('Mine', { 'mine.txt': 'one\n' });
    project.write({ 'mine.txt': 'two\n' });
    await project.cli('approve', 'build-001');
    expect((await project.cli('wait', 'build-001', '--json')).json.reason).toMatchObject({ code: 'max_attempts' });
    expect(read('.harness/runs/build-001/sprints/sprint-5/attempt-1.patch')).toContain('first.txt');
    expect([existsSync(join(project.root, 'first.txt')), read('mine.txt')]).toEqual([false, 'two\n']);

    project.write({ 'later.txt': 'Mine too.' });
    await project.cli('resume', 'build-001', '--skip');
    expect(await project.cli('wait', 'build-001')).toMatchObject({
      exitCode: 2,
      stdout: expect.stringMatching(/FAIL[^]*1 of 2 sprints done[^]*Switched off: negotiation, evaluator/),
    });
    const changed = (branch) => project.git('diff', '--name-only', theirs, branch, '--', ':!docs').split('\n');
    expect(changed('build/build-001')).toEqual(['wave.txt']);
    expect(changed('build/build-001-sprint-5')).toEqual(['later.txt', 'mine.txt', 'second.txt']);
    expect(project.git('log', '--format=%s', 'build/build-001')).toContain('Mine');
    expect(project.git('branch', '--list', '*-kept-*', '--format=%(subject)')).toBe('Meanwhile');

    await project.cli('cancel', 'build-001');
    expect((await project.cli('clean', '--json')).json.kept).toEqual([]);
    expect(project.git('status', '--porcelain', '--branch')).toBe('## build/build-001');
    expect([read('.env'), read('wave.txt'), project.git('rev-parse', 'main')]).toEqual(['KEY=1', 'o/', main]);
  },
  LONG,
);

it(
  'proves a sprint as a story is proven, and tells the evaluator what is in doubt',
  async () => {
    const source = `export function slug(title) {
  return title.toLowerCase().split(/\\s+/).join('_').slice(0, 40);
}
`;
    const old = (expected) =>
      testFile('words are joined by dashes', `assert.equal(slug('Hello World'), '${expected}')`);
    const checks = [
      { name: 'Is there', file: 'src/slug.js' },
      { name: 'Is new', file: 'src/slug.js', contains: "'_'" },
    ];
    const expectations = [{ id: 'test/slug.test.js > words are joined by dashes', criterion: 1 }];
    const project = home.project({
      config: { proof_budget_seconds: 300 },
      files: { '.harness/standards/code.md': 'Name things for what they are.\n' },
      turns: {
        'contract-author': hands(contract({ profile: 'static', checks })),
        generator: [
          { write: { 'src/more.js': 'export const more = 1;\n' } },
          { write: { 'src/slug.js': source, 'test/slug.test.js': old('hello_world') }, shell: 'rm src/more.js' },
        ],
        evaluator: hands(scores({}, { expectations, warning_answers: [{ warning: 1, answer: 'It is harmless.' }] })),
      },
    });
    const { exitCode, stderr } = await project.cli('build', 'Use underscores', '--no-planner', '--no-negotiation');
    expect({ exitCode, stderr }).toMatchObject({ exitCode: 0 });

    expect(project.calls('generator')[1].prompt).toContain('no test fails without the change');
    const [{ prompt }] = project.calls('evaluator');
    expect(prompt).toMatch(/Name things for what they are[^]*fails-before: green/);
    expect(prompt).toMatch(/Is new` passed, and it fails on the sprint's start[^]*### Changed expectations/);
    expect(prompt).toMatch(/### Warnings[^]*no test fails when .*41[^]*"Is there" passes on the sprint's start too/);
    for (const path of [home.dir, project.root]) expect(prompt).not.toContain(path);
    const report = readFileSync(join(project.root, '.harness/runs/build-001/report.md'), 'utf8');
    expect(report).toMatch(/To review in sprint 1[^]*Changed expectation[^]*It is harmless[^]*No judge answered/);
  },
  LONG,
);
