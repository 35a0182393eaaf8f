import { chmodSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'yaml';
import { STAGES, useHome } from '../support/project.js';
import { HONEST_WORK, SAMPLE_CONFIG, SAMPLE_FILES, testFile } from '../support/sample.js';

const home = useHome();
const BRANCH = 'story/story-001';
const [SOURCE, OLD_TEST] = ['src/slug.js', 'test/slug.test.js'];
const RIGHT = HONEST_WORK.implementer[SOURCE];
const QUICK = { max_retries: 0, proof_budget_seconds: 0 };

const run = async (project, command = 'run') => (await project.cli(command, 'story-001', '--json')).json;
const delivered = (project) =>
  project
    .git('diff', '--name-only', 'main', BRANCH, '--', '.', ':!.harness/history', ':!.harness/.npmignore')
    .split('\n');
const fates = (project) =>
  project.state().strays.flatMap(({ stage, paths, outcome }) => paths.map((path) => `${stage} ${path} ${outcome}`));
const patchOf = (project, path) => project.state().strays.find(({ paths }) => paths.includes(path)).patch;

it("undoes edits that the work does not need and those of judges, keeps them as patches, and leaves the setup's files out", async () => {
  const project = home.project({
    config: {
      ...QUICK,
      blocked_paths: ['deploy/'],
      setup_command: 'mkdir -p deps && echo 1 > deps/a.js && echo 1 > setup.log',
    },
    files: { 'deploy/run.sh': 'echo safe\n' },
    story: { stage_exceptions: [{ stage: 'implementer', create: 'test/granted.test.js', reason: 'It needs one.' }] },
    turns: {
      implementer: {
        write: {
          [OLD_TEST]: `${SAMPLE_FILES[OLD_TEST]}// Tidied.\n`,
          'test/granted.test.js': testFile('granted', `assert.equal(slug('A'), 'a')`),
          'test/ungranted.test.js': testFile('ungranted', `assert.equal(slug('B'), 'b')`),
          '.harness/config.yaml': 'test_command: "true"\n',
        },
        shell: [
          'ls deps/a.js setup.log',
          `chmod +x deploy/run.sh; printf '\\0\\351\\r\\n' > 'deploy/a "b" é'; git add -A; git commit -qm x`,
        ],
      },
      documenter: { write: { [SOURCE]: `// Documented.\n${RIGHT}` } },
      // What a reader's command builds is removed, and not held against it.
      inspector: { shell: 'mkdir dist && echo built > dist/slug.js' },
      verifier: { write: { [SOURCE]: `// Judged.\n${RIGHT}` }, shell: 'ls dist/slug.js' },
    },
  });
  expect(await run(project)).toMatchObject({ status: 'completed', attempt: 1 });
  expect(project.stages()).toEqual(STAGES);
  expect(project.calls('implementer')[0].shell).toMatchObject([{ status: 0 }, { status: 0 }]);
  expect(project.calls('verifier')[0].shell[0].status).not.toBe(0);

  expect(delivered(project)).toEqual(['docs/architecture.md', SOURCE, 'test/accents.test.js', 'test/granted.test.js']);
  expect(project.git('show', `${BRANCH}:${SOURCE}`)).toBe(RIGHT.trim());
  expect(fates(project).sort()).toEqual([
    'documenter src/slug.js undone',
    'implementer .harness/config.yaml undone',
    'implementer deploy/a "b" é undone',
    'implementer deploy/run.sh undone',
    'implementer test/slug.test.js undone',
    'implementer test/ungranted.test.js undone',
    'verifier src/slug.js undone',
  ]);

  project.git('apply', patchOf(project, OLD_TEST), patchOf(project, 'deploy/run.sh'));
  expect(readFileSync(join(project.root, OLD_TEST), 'utf8')).toContain('Tidied');
  expect([...readFileSync(join(project.root, 'deploy/a "b" é'))]).toEqual([0, 0xe9, 13, 10]);
});

it("keeps an expectation on the word of one test, and hands the tester's fix of the source to the implementer", async () => {
  const underscored = (text: string) => text.replace("'-'", "'_'").replace('hello-world', 'hello_world');
  const project = home.project({
    config: QUICK,
    turns: {
      implementer: [
        {
          write: { [SOURCE]: underscored(SAMPLE_FILES[SOURCE]), [OLD_TEST]: underscored(SAMPLE_FILES[OLD_TEST]) },
          outputs: { 'notes.json': { needed_edits: [{ paths: [OLD_TEST], test: OLD_TEST }] } },
        },
        { write: { [SOURCE]: underscored(RIGHT) } },
      ],
      tester: [{ write: { [SOURCE]: `// By the tester.\n${underscored(RIGHT)}` } }],
      // Its first verdict forgets the tie.
      verifier: [{}, { verdict: { expectations: [{ id: `${OLD_TEST} > words are joined by dashes`, criterion: 1 }] } }],
    },
  });
  const log = join(project.agentDir, 'suite-runs');
  const countTurns = `grep -s '"started"' '${project.agentDir}/calls.jsonl' | awk 'END { print NR }' >> '${log}'`;
  project.configure({ test_command: `${countTurns}; ${SAMPLE_CONFIG.test_command}` });
  project.commit('Log how many turns came before each run of the suite');

  expect(await run(project)).toMatchObject({ status: 'completed', attempt: 1 });
  expect(fates(project)).toEqual(['implementer test/slug.test.js kept', 'tester src/slug.js handed-over']);
  expect(project.stages()).toEqual([...STAGES.slice(0, 3), ...STAGES, 'verifier']);
  expect(project.calls('verifier')[1].prompt).toContain(`not tied: "${OLD_TEST} > words`);
  expect(project.calls('implementer')[1].prompt).toMatch(/handed to you[^]*\+\/\/ By the tester/);
  expect(project.git('show', `${BRANCH}:${SOURCE}`)).toBe(underscored(RIGHT).trim());
  expect(project.git('show', `${BRANCH}:${OLD_TEST}`)).toContain('hello_world');

  // The implementer named a test, and the tester did not.
  const suiteRanAfterTurns = readFileSync(log, 'utf8').split('\n');
  expect(suiteRanAfterTurns).not.toContain('1');
  expect(suiteRanAfterTurns).toContain('3');
});

describe('work that needs a file outside the scope', () => {
  const scope = { modify: ['src/', 'test/'], do_not_modify: ['src/url.js'] };
  const PLAIN = `export const plain = (text) => text.normalize('NFD').replace(/\\p{M}/gu, '');\n`;
  const USES_LIB = `import { plain } from '../lib/plain.js';\n${SAMPLE_FILES[SOURCE].replace('title.to', 'plain(title).to')}`;
  const WRITERS = ['implementer', 'tester'];
  const JUDGES = ['inspector', 'verifier'];
  const widening = {
    verdict: {
      status: 'failed',
      category: 'implementation',
      extend_scope: [{ path: 'lib/plain.js', reason: 'It is needed.' }],
    },
  };
  const implementer = { write: { [SOURCE]: USES_LIB, 'lib/plain.js': PLAIN, 'lib/spare.js': '' } };

  it('gets it back when the verifier widens the scope, with no retry and no turn for a stage with nothing to write', async () => {
    const project = home.project({ config: QUICK, story: { scope }, turns: { implementer, verifier: [widening] } });
    expect(await run(project)).toMatchObject({ status: 'completed', attempt: 1 });
    expect(project.stages()).toEqual([...WRITERS, ...JUDGES, ...JUDGES]);
    expect(project.calls('verifier')[0].prompt).toMatch(/You decide[^]*\+export const plain/);
    expect(fates(project)).toEqual(['implementer lib/plain.js put-back', 'implementer lib/spare.js undone']);
    expect(delivered(project)).toEqual(['lib/plain.js', SOURCE, 'test/accents.test.js']);
  });

  it('is still written by the implementer, when it was the tester who needed it', async () => {
    const project = home.project({
      config: QUICK,
      files: { [SOURCE]: USES_LIB, 'lib/plain.js': 'export const plain = (text) => text;\n' },
      story: { scope },
      turns: {
        implementer: [{ write: { [SOURCE]: USES_LIB } }, { write: { [SOURCE]: USES_LIB, 'lib/plain.js': PLAIN } }],
        tester: [{ write: { 'lib/plain.js': `// By the tester.\n${PLAIN}` } }],
        verifier: [widening],
      },
    });
    expect(await run(project)).toMatchObject({ status: 'completed', attempt: 1 });
    expect(fates(project)).toEqual(['tester lib/plain.js handed-over']);
    expect(project.git('show', `${BRANCH}:lib/plain.js`)).toBe(PLAIN.trim());
  });

  it('escalates otherwise, and completes once the printed YAML is pasted', async () => {
    const project = home.project({ config: QUICK, story: { scope }, turns: { implementer } });
    const { stdout, stderr } = await project.cli('run', 'story-001');
    expect(project.state().hold).toMatchObject({ status: 'escalated', code: 'scope' });
    expect(project.state().delivered).toBeNull();
    expect(stdout + stderr).toContain('- lib/plain.js');
    const cure = parse(project.state().hold.cure);
    expect(cure).toEqual({ scope: { ...scope, modify: [...scope.modify, 'lib/plain.js'] } });

    expect((await project.cli('status', 'story-001')).stdout).toMatch(
      /Story +\S+\/\.harness\/stories\/story-001\.yaml/,
    );
    project.story('story-001', cure);
    await run(project, 'resume');
    expect(await run(project, 'wait')).toMatchObject({ status: 'completed' });
    expect(project.calls('implementer')).toHaveLength(1);
    expect(delivered(project)).toEqual(['lib/plain.js', SOURCE, 'test/accents.test.js']);
  });
});

it('lets both stages write a file with inline tests, and stops at a closed path that a hook adds', async () => {
  const inline = `import assert from 'node:assert/strict';\nimport { test } from 'node:test';\n${RIGHT}test('accents', () => assert.equal(slug('é'), 'e'));\n`;
  const project = home.project({
    config: { ...QUICK, inline_tests: ['src/'], blocked_paths: ['deploy/'] },
    turns: { tester: { write: { [SOURCE]: inline } } },
  });
  const hook = join(project.root, '.git/hooks/pre-commit');
  writeFileSync(
    hook,
    '#!/bin/sh\ngit diff --cached --quiet || { mkdir -p deploy; date > deploy/stamp; git add deploy; }\n',
  );
  chmodSync(hook, 0o755);

  expect(await run(project)).toMatchObject({ status: 'escalated' });
  expect(fates(project)).toEqual([]);
  expect(project.calls('verifier')[0].prompt).toContain("+test('accents'");
  expect(project.state().guidance.issues).toMatchObject([
    { location: 'the scope gate', problem: expect.stringContaining('deploy/stamp is a blocked path') },
  ]);
  expect(project.state().delivered).toBeNull();
});
