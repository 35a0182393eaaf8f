import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { packagePath } from '../../src/platform/package.js';
import { configSchema } from '../../src/project/config/schema.js';
import { pipelineSchema } from '../../src/project/pipelines/schema.js';
import { hasWorkToDo, mayWiden, rulesOf, suggestScope, scopeOf, straysOf } from '../../src/project/stories/scope.js';

const { stages } = pipelineSchema.parse(parse(readFileSync(packagePath('pipelines/story.yaml'), 'utf8')));
const [implementer, tester, documenter] = stages;
const CONFIG = { test_command: 'x', architecture_docs: ['docs/design.md'], blocked_paths: ['deploy/'] };
const planWith = (story = {}, config = {}) =>
  ({ story, config: configSchema.parse({ ...CONFIG, ...config }) }) as never;
const NARROW = { scope: { modify: ['src/', 'test/', 'app/[id]/'], do_not_modify: ['src/url.js (others parse it)'] } };
const narrow = scopeOf(planWith(NARROW));

it.each([
  ['src/a.js', undefined],
  ['app/[id]/page.js', undefined],
  ['src/url.js', 'left-alone'],
  ['src-old/a.js', 'outside'],
  ['../other/src/a.js', 'outside'],
  ['deploy/run.sh', 'blocked'],
  ['.harness/config.yaml', 'harness'],
])('under a narrow scope %s is closed as: %s', (path, closure) => {
  expect(rulesOf(narrow).restrictionOf(path)).toBe(closure);
});

it("opens the project and its workspace's lock file when the story names no scope", () => {
  const paths = ['any.js', '.harness/docs/a.md', '../../package-lock.json', '../other/a.js', '.harness/stories/a.yaml'];
  const closures = [undefined, undefined, undefined, 'outside', 'harness'];
  expect(paths.map(rulesOf(scopeOf(planWith())).restrictionOf)).toEqual(closures);
});

it.each([
  ['src/a.js', 'implementer'],
  ['src/a.test.js', 'tester'],
  ['test/fixtures/package.json', 'tester'],
  ['package.json', 'implementer tester'],
  ['src/lib.rs', 'implementer tester'],
  ['docs/design.md', 'documenter'],
  ['tools/fake.js', 'implementer tester'],
])('%s belongs to: %s', (path, owners) => {
  const story = { stage_exceptions: [{ stage: 'tester', create: 'tools/fake.js', reason: 'a fake' }] };
  const { owns } = rulesOf(scopeOf(planWith(story, { inline_tests: ['src/**/*.rs'] })));
  expect(stages.flatMap((stage) => (owns(stage, path) ? stage.name : [])).join(' ')).toBe(owners);
});

describe('a stray edit', () => {
  const groundOf = (stage, path: string, own, whole) =>
    straysOf(narrow, stage, [{ path, kind: own }], whole ? [{ path, kind: whole }] : [])[0]?.ground;

  it.each([
    [implementer, 'src/a.js', 'modified', 'modified', undefined],
    [implementer, 'test/old.js', 'modified', 'modified', 'expectation'],
    [implementer, 'test/old.js', 'deleted', 'deleted', 'expectation'],
    [implementer, 'test/new.js', 'added', 'added', 'area'],
    [implementer, 'test/by-the-tester.js', 'modified', 'added', 'area'],
    [implementer, 'test/by-the-tester.js', 'deleted', undefined, 'area'],
    [tester, 'src/a.js', 'modified', 'modified', 'area'],
    [documenter, 'test/old.js', 'modified', 'modified', 'area'],
    [implementer, 'deploy/run.sh', 'modified', 'modified', 'blocked'],
    [implementer, 'deploy/run.sh', 'modified', undefined, undefined],
  ])('case %#', (stage, path, own, whole, ground) => {
    expect(groundOf(stage, path, own, whole)).toBe(ground);
  });
});

describe('a wider scope', () => {
  it('is only ever single files that are merely outside', () => {
    const closed = [
      'lib/',
      'lib/*.js',
      '.',
      '..',
      '/etc/hosts',
      'lib/../deploy/a',
      'deploy/a',
      'src/url.js',
      '.harness/a',
    ];
    expect(['lib/a.js', './lib/b.js', ...closed].filter((path) => mayWiden(narrow, path))).toEqual([
      'lib/a.js',
      './lib/b.js',
    ]);
  });

  it('opens that file alone', () => {
    const { restrictionOf } = rulesOf(scopeOf(planWith(NARROW), [{ path: 'lib/a.js' }]));
    expect(['lib/a.js', 'lib/b.js'].map(restrictionOf)).toEqual([undefined, 'outside']);
  });

  it('can be pasted into the story', () => {
    expect(parse(suggestScope(planWith(NARROW), ['lib/a.js'])!).scope.modify).toEqual([
      ...NARROW.scope.modify,
      'lib/a.js',
    ]);
    expect(suggestScope(planWith(NARROW), [])).toBeUndefined();
  });
});

it.each([
  [undefined, 'implementer tester documenter'],
  [['docs/design.md'], 'documenter'],
  [['test/'], 'tester'],
  [['src/'], 'implementer tester'],
  [['src/a.js', 'package.json'], 'implementer'],
  [['deploy/'], ''],
])('the scope %j leaves work for: %s', (modify, names) => {
  const scope = scopeOf(planWith({ scope: { modify } }));
  expect(stages.flatMap((stage) => (hasWorkToDo(scope, stage) ? stage.name : [])).join(' ')).toBe(names);
});
