import { readFileSync } from 'node:fs';
import { GATES } from '../../src/gates/index.js';
import { packagePath } from '../../src/platform/package.js';
import { pathMatcher } from '../../src/platform/files/patterns.js';
import { loadPlan } from '../../src/project/plan/load.js';
import { rulesOf, scopeOf } from '../../src/project/stories/scope.js';
import { validateProject } from '../../src/project/validate.js';
import { makeRepo, tempDir, writeFiles, type Files } from '../support/repo.js';
import { cli } from './support.js';

const CONFIG = { '.harness/config.yaml': 'test_command: make test\n' };
const story = (id: string, more = '') =>
  `story:\n  id: ${id}\n  title: T\nacceptance_criteria:\n  - Says: hello\n${more}`;

function projectOf(files: Files) {
  const root = tempDir();
  writeFiles(root, { ...CONFIG, '.harness/stories/s1.yaml': story('s1'), ...files });
  return { root, top: root };
}

it('prints each story as it was read, and exits 1 for a bad one', async () => {
  const repo = makeRepo({
    ...CONFIG,
    'src/a.js': '',
    '.harness/stories/s2.yml': story('s2'),
    '.harness/stories/s10.yaml': story('s10', 'taks: [a]\n'),
  });
  const all = await cli(repo, ['validate', '--json'], { cwd: 'src' });
  expect(all.exitCode).toBe(1);
  const asRead = { story: { id: 's2', title: 'T' }, acceptance_criteria: ['Says: hello'] };
  expect(all.json).toEqual([
    { file: '.harness/stories/s2.yml', ok: true, errors: [], warnings: [], story: asRead },
    expect.objectContaining({
      ok: false,
      errors: ['.harness/stories/s10.yaml:6: Unknown key "taks". Did you mean "tasks"?'],
    }),
  ]);
  const one = await cli(repo, ['validate', '../.harness/stories/s2.yml'], { cwd: 'src' });
  expect(one).toMatchObject({ exitCode: 0, stdout: 'ok      .harness/stories/s2.yml', stderr: '' });
});

it('notes a base branch that the clone does not have', async () => {
  const repo = makeRepo({ '.harness/config.yaml': 'test_command: make test\nbase_branch: trunk\n' });
  const missing = await cli(repo, ['validate']);
  expect(missing).toMatchObject({ exitCode: 0, stderr: expect.stringContaining('base_branch is "trunk"') });
  repo.git('branch', 'trunk');
  expect(await cli(repo, ['validate'])).toMatchObject({ exitCode: 0, stderr: '' });
});

it('points to init where there is no config', async () => {
  expect(await cli(makeRepo(), ['validate'])).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('storyrun init'),
  });
});

it.each<[string, Files, RegExp]>([
  ['a file past 1 MB', { '.harness/stories/s1.yaml': story('s1', '#'.repeat(1_100_000)) }, /s1.yaml:1: .*1 MB/],
  ['two files for one id', { '.harness/stories/s1.yml': story('s1') }, /s1.yml has the same name/],
  [
    'an unknown pipeline',
    { '.harness/stories/s1.yaml': story('s1', 'pipeline: stroy\n') },
    /:6: .*Did you mean "story"/,
  ],
  [
    'an exception for an unknown stage',
    { '.harness/stories/s1.yaml': story('s1', 'stage_exceptions:\n  - {stage: implementor, create: a, reason: b}\n') },
    /:7: .*Did you mean "implementer"/,
  ],
  [
    'a command that sh cannot parse',
    { '.harness/config.yaml': 'test_command: make (test\n' },
    /config.yaml:1: .*cannot parse/,
  ],
  [
    'settings for an unknown stage',
    { '.harness/config.yaml': 'test_command: make\nstages:\n  verifer: {effort: low}\n' },
    /config.yaml:3: .*Did you mean "verifier"/,
  ],
  [
    'an unknown placeholder in a prompt',
    { '.harness/prompts/tester.md': 'Hi\n{{storry}}\n' },
    /prompts\/tester.md:2: .*storry/,
  ],
])('refuses %s, in validate and before a run', async (_case, files, error) => {
  const project = projectOf(files);
  expect(await validateProject(project, ['s1'], GATES)).toMatchObject([
    { ok: false, errors: [expect.stringMatching(error)] },
  ]);
  await expect(loadPlan(project, '.harness/stories/s1.yaml', { gates: GATES })).rejects.toThrow(error);
});

it('suggests the nearest story', async () => {
  const [entry] = await validateProject(projectOf({}), ['1'], GATES);
  expect(entry).toMatchObject({ ok: false, errors: [expect.stringContaining('Did you mean s1?')] });
});

it("checks a project's own pipeline, though no story uses it", async () => {
  const pipeline = `description: Documents
stages:
  - {name: writer, prompt: documenter.md, writes: [documents], outputs: [{file: summary.md, schema: text}], effort: low, effort_reason: Short, tools: [Read], max_reruns: 1}
  - {name: verifier, prompt: verifier.md, outputs: [{file: verdict.json, schema: verdict}], effort: low, effort_reason: Short, tools: [Read], max_reruns: 1}
routes:
  documentation: {stage: writter, when: A document is wrong}
gates:
  scope: {owner: writer}
`;
  const errorsOf = async (text: string) =>
    (await validateProject(projectOf({ '.harness/pipelines/own.yaml': text }), [], GATES)).flatMap(
      ({ errors }) => errors,
    );
  expect(await errorsOf(pipeline)).toEqual([expect.stringMatching(/own.yaml:6: .*Did you mean "writer"/)]);
  const sound = pipeline.replace('writter', 'writer');
  expect(await errorsOf(sound)).toEqual([]);
  expect(await errorsOf(sound.replace('scope:', 'scoop:'))).toEqual([expect.stringMatching(/own.yaml:\d+: .*scoop/)]);
  expect(await errorsOf(sound.replace('scope:', 'fails-before:'))).toEqual([expect.stringContaining('`tests` output')]);
});

it('freezes the standards in order of name', async () => {
  const project = projectOf({ '.harness/standards/b.md': 'B', '.harness/standards/a.md': 'A' });
  const { plan } = await loadPlan(project, '.harness/stories/s1.yaml', { gates: GATES });
  expect(plan.standards.map(({ text }) => text)).toEqual(['A', 'B']);
});

describe('a path that is meant to protect', () => {
  const files = { 'src/url.js': '', 'src/a.js': '', 'docs/Plan - old/a.md': '', '.gitignore': '.env*\n' };
  async function check(item: string) {
    const repo = makeRepo({ ...CONFIG, ...files });
    writeFiles(repo.top, {
      '.env.local': '',
      '.harness/config.yaml': `test_command: make test\nblocked_paths:\n  - ${item}\nguard:\n  deny_paths:\n    - ${item}\n`,
      '.harness/stories/s1.yaml': story('s1', `scope:\n  do_not_modify:\n    - ${item}\n`),
    });
    const project = { root: repo.top, top: repo.top };
    return { project, ...(await validateProject(project, ['s1'], GATES))[0]! };
  }

  it.each(['src/url.js - others parse it', '`src/url.js`', 'src/a.js, src/url.js', '.env*, **/url.js: frozen'])(
    'closes the file as %s',
    async (item) => {
      const { project, errors, warnings } = await check(item);
      expect([errors, warnings]).toEqual([[], []]);
      const { plan } = await loadPlan(project, '.harness/stories/s1.yaml', { gates: GATES });
      const closures = (scope) => ['src/url.js', 'src/new.js'].map(rulesOf(scope).restrictionOf);
      expect(closures(scopeOf(plan))).toEqual(['blocked', undefined]);
      expect(closures({ ...scopeOf(plan), blocked: [] })).toEqual(['left-alone', undefined]);
      expect(pathMatcher(plan.config.guard!.deny_paths)('src/url.js')).toBe(true);
    },
  );

  it("is read the same way in a pipeline's guard", async () => {
    const guard = "    guard: { deny_paths: ['src/a.js, src/url.js - frozen', src/ulr.js] }\n";
    const pipeline = readFileSync(packagePath('pipelines/quick.yaml'), 'utf8').replace(/name: tester\n/, `$&${guard}`);
    const { top } = makeRepo({
      ...CONFIG,
      ...files,
      '.harness/pipelines/mine.yaml': pipeline,
      '.harness/stories/s1.yaml': story('s1', 'pipeline: mine\n'),
    });
    const { plan, warnings } = await loadPlan({ root: top, top }, '.harness/stories/s1.yaml', { gates: GATES });
    expect(plan.pipeline.stages[1]!.guard!.deny_paths).toEqual(['src/a.js', 'src/url.js', 'src/ulr.js']);
    expect(warnings).toEqual([expect.stringMatching(/mine.yaml:\d+: "src\/ulr.js" matches no file/)]);
  });

  it.each([
    ['src/ulr.js', 'warnings', 'Check its spelling'],
    ['url.js', 'warnings', 'as in "src/url.js"'],
    ['SRC/', 'warnings', 'case counts'],
    ['the docs of the public API', 'warnings', 'belongs under constraints'],
    ['src/url.js because others parse it', 'errors', 'Write "src/url.js" by itself'],
    ['src/a.js, src/url.js because others parse it', 'errors', 'Write "src/url.js" by itself'],
    ['src/a.js src/url.js', 'errors', 'Write "src/a.js" by itself'],
    ['docs/Plan - old', 'errors', 'put it in backticks'],
  ])('is named when %s matches nothing, among the %s', async (item, kind, advice) => {
    const places = ['config.yaml:3', 'config.yaml:6', 's1.yaml:8'];
    expect((await check(item))[kind]).toEqual(places.map((place) => expect.stringMatching(`${place}: .*${advice}`)));
  });
});
