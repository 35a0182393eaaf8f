import { endsWithOneRunner } from '../../src/gates/suite/early-stop.js';
import { selectionCommand } from '../../src/gates/trials/commands.js';
import { readConfig } from '../../src/project/config/read.js';
import { configText } from '../../src/project/init/config-text.js';
import { commitMessageFor, propose } from '../../src/project/init/propose.js';
import { cannotFail } from '../../src/project/init/script.js';

function found(texts: Record<string, string>, more: string[] = [], survey = {}) {
  const files = [...Object.keys(texts), ...more];
  const { settings, ...rest } = propose({ files, committed: files, above: [], texts, subjects: [], ...survey });
  // Whatever is proposed has to survive being written and read.
  if (settings.test_command)
    expect(readConfig(configText(settings))).toMatchObject({ errors: [], warnings: [], asWritten: settings });
  return { ...rest, ...settings };
}

const manifest = (scripts: object, ...dependencies: string[]) => ({
  'package.json': JSON.stringify({
    scripts,
    devDependencies: Object.fromEntries(dependencies.map((name) => [name, '1'])),
  }),
});
const matching = expect.stringMatching;

describe('Node', () => {
  it.each([
    ['package-lock.json', 'npm ci', 'npm test -- --ci'],
    ['pnpm-lock.yaml', 'pnpm install --frozen-lockfile', 'pnpm run test --ci'],
    ['yarn.lock', 'yarn install --frozen-lockfile', 'yarn test --ci'],
    ['README.md', 'npm install --no-package-lock', 'npm test -- --ci'],
  ])('goes by %s', (file, setup_command, start) => {
    expect(found(manifest({ test: 'jest' }, 'jest'), [file])).toMatchObject({
      setup_command,
      test_command: matching(`^${start} .*--json`),
      test_report: 'test-report.json',
    });
  });

  it("finds a workspace's lock file above the project, and ignores one that is not committed", () => {
    const files = manifest({ test: 'vitest' }, 'vitest');
    expect(found(files, [], { above: ['pnpm-lock.yaml'] }).starter).toBe('pnpm with vitest');
    expect(found(files, ['package-lock.json'], { committed: ['package.json'] }).setup_command).toMatch(/^npm install/);
  });

  it("keeps a runner's options for one file, without its paths and coverage", () => {
    const files = manifest({ test: 'TZ=UTC c8 --100 node --import ./setup.js --test --test-reporter dot test/' }, 'c8');
    expect(found(files, ['setup.js', 'test/a.js'])).toMatchObject({
      test_command: matching(
        /^TZ=UTC npx c8 --100 node --import .\/setup.js --test --test-reporter=spec .*junit.xml test\/$/,
      ),
      test_selection_command: matching(/^TZ=UTC node --import .\/setup.js --test .*junit.xml \{file\}$/),
    });
  });

  it('takes a script apart into a build, the runner and checks', () => {
    const scripts = {
      pretest: 'tsc',
      test: 'npm run lint && npm run unit && tsd',
      unit: 'jest -c a.json --watch',
      lint: 'eslint',
    };
    expect(found(manifest(scripts, 'jest'), ['a.json'])).toMatchObject({
      test_command: matching(/^npx tsc && npx jest -c a.json --ci /),
      test_selection_command: matching(/^npx tsc && npx jest -c a.json .* \{file\}$/),
      check_commands: ['npm run lint', 'npx tsd'],
    });
  });

  it('takes no check that rewrites files or cannot fail', () => {
    const scripts = { test: 'mocha', lint: 'eslint --fix .', typecheck: 'tsc', 'format:check': 'echo later' };
    expect(found(manifest(scripts, 'mocha')).check_commands).toEqual(['npm run typecheck']);
  });

  it('takes no test script that only calls one which cannot fail', () => {
    expect(found(manifest({ test: 'npm run unit', unit: 'ava' })).test_command).toBe('npm test');
    expect(found(manifest({ test: 'npm run unit', unit: 'ava || true' })).test_command).toBeUndefined();
  });

  it('runs an unknown runner through the script, with no report', () => {
    const settings = found(manifest({ test: 'ava' }, 'ava'));
    expect([settings.test_command, settings.test_report]).toEqual(['npm test', undefined]);
  });

  it.each(['echo "Error: no test specified" && exit 1', 'echo ok', 'jest || true'])(
    'passes over the script %s',
    (test) => {
      expect(found(manifest({ test })).test_command).toBeUndefined();
      expect(found(manifest({ test }, 'jest')).test_command).toMatch(/^npx jest /);
      expect(found(manifest({ test }), ['a.test.js']).test_command).toMatch(/^node --test /);
    },
  );
});

describe('a workspace', () => {
  const member = (name: string, more = {}) => ({
    [`packages/${name}/package.json`]: JSON.stringify({ name, scripts: { test: 'vitest run', build: 'tsc' }, ...more }),
  });
  const pnpm = (scripts: object, entry: string) => ({
    ...manifest(scripts),
    'pnpm-workspace.yaml': 'packages: [packages/*, "!packages/old"]',
    ...member('a', { exports: { '.': { default: entry } } }),
    ...member('b', { dependencies: { a: 'workspace:*' } }),
    ...member('old', { scripts: { test: 'ava' } }),
  });
  const scripts = { test: 'pnpm -r test', build: 'pnpm -r build', typecheck: 'tsc', lint: 'eslint' };

  it("gets every package's report", () => {
    expect(found(pnpm(scripts, './src/index.ts'))).toMatchObject({
      test_command: matching(/^pnpm -r --no-bail run test --run /),
      test_report: '**/junit.xml',
      test_selection_command: matching(/^top=\$PWD && cd \{dir\} && pnpm run test .* "\$top"\/\{file\}$/),
      check_commands: ['pnpm run lint', 'pnpm run typecheck'],
    });
  });

  it("builds first where a package loads another's output", () => {
    expect(found(pnpm(scripts, './dist/index.js'))).toMatchObject({
      test_command: matching(/^pnpm run build && pnpm -r /),
      test_selection_command: matching(/^pnpm run build && top=/),
      check_commands: ['pnpm run lint', 'pnpm run build && pnpm run typecheck'],
    });
  });

  it.each([
    ['yarn@1.22.22', /^npm run test --workspaces --if-present -- --run /, '**/junit.xml'],
    ['yarn@4.9.1', /^yarn workspaces foreach --all --exclude . --parallel --jobs 2 run test --run /, '**/junit.xml'],
    ['yarn@3.8.7', /^yarn test$/, undefined],
  ])('has %s run each package, where it can without a plug-in', (packageManager, command, report) => {
    const top = { packageManager, workspaces: ['packages/*'], scripts: { test: 'lerna run test' } };
    const { test_command, test_report } = found({ 'package.json': JSON.stringify(top), ...member('a') }, ['yarn.lock']);
    expect([test_command, test_report]).toEqual([matching(command), report]);
  });

  it('needs no script at the top, and takes no report from runners that differ', () => {
    const npm = { 'package.json': '{"workspaces": ["packages/*"]}', ...member('a') };
    expect(found(npm).test_command).toMatch(/^npm run test --workspaces --if-present -- --run /);
    const mixed = found({ ...npm, ...member('b', { scripts: { test: 'jest' } }) });
    expect([mixed.test_command, mixed.test_report]).toEqual(['npm run test --workspaces --if-present', undefined]);
  });
});

it('takes the commit convention from commitlint, whatever the history', () => {
  expect(found(manifest({ test: 'jest' }), ['.commitlintrc.json']).commit_message).toBe('{type}: {title} ({id})');
  expect(found(manifest({ test: 'jest' })).commit_message).toBeUndefined();
});

describe('Django', () => {
  const site = { 'manage.py': "os.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site.settings')", 'app/tests.py': '' };

  it('runs its tests through pytest-django, which is told what the project does not tell it', () => {
    expect(found(site)).toMatchObject({
      setup_command: matching(/install pytest pytest-django$/),
      test_command: matching(/^.venv\/bin\/python -m pytest .* --ds=site.settings -o 'python_files=test\*.py /),
    });
    const own = { 'pytest.ini': 'DJANGO_SETTINGS_MODULE = site.testing\npython_files = tests.py' };
    expect(found({ ...site, ...own }).test_command).toMatch(/xunit1$/);
  });

  it('collects static files for a storage that needs them', () => {
    const settings = { 'site/settings.py': 'BACKEND = "whitenoise.storage.CompressedManifestStaticFilesStorage"' };
    expect(found({ ...site, ...settings }).test_selection_command).toMatch(/manage.py collectstatic --noinput && /);
  });
});

describe('Python', () => {
  const project = '[project]\nname = "a"\n[project.optional-dependencies]\ntest = ["pytest", "ruff"]\n[tool.ruff]\n';
  it.each<[string, Record<string, string>, RegExp, RegExp]>([
    [
      'venv',
      { 'pyproject.toml': project },
      /venv .venv .* install -e '.\[test\]' pytest$/,
      /^.venv\/bin\/python -m pytest/,
    ],
    ['venv', { 'requirements-dev.txt': '' }, /install -r requirements-dev.txt pytest$/, /^.venv/],
    ['uv', { 'pyproject.toml': project, 'uv.lock': '' }, /^uv sync --frozen --extra test$/, /^uv run --no-sync python/],
    ['uv', { 'pyproject.toml': '[project]', 'uv.lock': '' }, /^uv sync --frozen$/, /--with pytest/],
    [
      'poetry',
      { 'pyproject.toml': '[tool.poetry.group.dev.dependencies]\npytest = "8"' },
      /poetry install --no-interaction$/,
      /^.venv/,
    ],
  ])('gives each tree its own environment with %s', (tool, files, setup, test) => {
    expect(found(files, ['tests/test_a.py'])).toMatchObject({
      starter: `pytest with ${tool}`,
      setup_command: matching(setup),
      test_command: matching(test),
      test_report: 'junit.xml',
    });
  });

  it('takes a linter only if the setup installs it', () => {
    expect(found({ 'pyproject.toml': project }).check_commands).toEqual(['.venv/bin/ruff check']);
    expect(found({ 'pyproject.toml': project.replace(', "ruff"', '') }).check_commands).toBeUndefined();
  });
});

it.each<[string, Record<string, string>, string]>([
  ['Go', { 'go.mod': '', Makefile: 'test:\n' }, 'go test -json'],
  ['Cargo', { 'Cargo.toml': '' }, 'cargo test'],
  ['Maven', { 'pom.xml': '' }, 'mvn -B test'],
  ['Maven', { 'pom.xml': '', mvnw: '' }, './mvnw -B test'],
  ['Gradle', { 'build.gradle.kts': '', gradlew: '' }, './gradlew test'],
  ['Make', { Makefile: 'all:\n\tcc\ncheck: all\n\t./t\n' }, 'make check'],
])('finds %s', (starter, files, start) => {
  expect(found(files)).toMatchObject({ starter, test_command: matching(`^${start}`) });
});

it('has mocha show its failures and still fail, and ignore every file but the selected one', () => {
  const { test_command, test_selection_command } = found(manifest({ test: 'mocha' }, 'mocha'));
  expect(test_command).toMatch(/output=junit.xml \|\| \{ sed .*failure.* junit.xml; false; \}$/);
  expect([cannotFail(test_command), endsWithOneRunner(test_command, { test: 'mocha' })]).toEqual([false, true]);
  expect(selectionCommand(test_selection_command, 'test/a b.js')).toContain("--ignore '!''test/a b.js' 'test/a b.js'");
});

it('lets Gradle select a class that only one of its projects has', () => {
  expect(found({ 'settings.gradle': '' }).test_selection_command).toMatch(
    /failOnNoMatchingTests = false.* > (\S+) && gradle -I \1 test .*--tests \{name\}$/,
  );
});

it('takes no Makefile that lacks a test target', () => {
  expect(found({ Makefile: '.PHONY: test\ntest := 1\nall:\n' }).starter).toBeNull();
});

it('prefers the language with the most files, and names the other', () => {
  const files = { ...manifest({ test: 'jest' }), 'go.mod': '' };
  expect(found(files, ['a.go', 'b.go', 'web/a.js'])).toMatchObject({
    starter: 'Go',
    others: [{ name: 'npm with jest', check: 'npm test' }],
  });
});

it('finds tests in folders, inside the source and beside it', () => {
  const files = [
    'src/a.ts',
    'src/a.test.ts',
    'src/ui/__tests__/b.ts',
    'test/c.js',
    'vendor/x/test/d.js',
    'jest.config.js',
  ];
  expect(found({}, [...files, 'examples/e.js', 'README.md', 'docs/architecture.md', 'docs/usage.md'])).toMatchObject({
    tests_dir: ['src/ui/__tests__/', 'test/', '**/*.test.*', '**/__snapshots__'],
    source_dirs: ['src/'],
    architecture_docs: ['docs/architecture.md', 'README.md'],
  });
});

it.each([
  [['fix(a): b', 'feat!: c', 'v1.2.0', 'Tidy'], '{type}: {title} ({id})'],
  [['[APP-1] A', '[APP-2] B'], '[{id}] {title}'],
  [['Add a', 'fix: b', 'Add c'], '{title}'],
  [['parser: add a', 'docs/api: add b', 'Add c'], undefined],
  [[], undefined],
])('follows the commit titles %j', (subjects, template) => expect(commitMessageFor(subjects)).toBe(template));

it.each([
  '',
  'true',
  ':',
  'echo "a && b"',
  'jest || true',
  'jest; exit 0',
  'mocha --exit || true',
  'jest 2>&1 | tee log',
  'a && b || echo no',
  'set -e; jest || true',
  'set -o pipefail; jest | tee log || true',
  '(jest || true)',
  'jest $(ls) || true',
  'CI=1 true',
  'jest &',
])('knows that %j cannot fail', (command) => expect(cannotFail(command)).toBe(true));

it.each([
  'jest',
  'echo go && jest',
  'jest && echo ok',
  'cat list | xargs t',
  'set -e; t; echo ok',
  't; s=$?; rm x; exit $s',
  'jest || exit',
  'jest || exit; echo ok',
  'truecheck',
  'set -eo pipefail; jest | cat | tee log',
  'set -e; (jest; echo ok)',
  'jest &&\n  echo ok',
  'jest $(git ls-files test | head -5)',
  'jest `ls test | head`',
  'jest && (cp a b || echo no)',
  'serve & jest',
  '! grep -r TODO src | cat',
])('knows that %j can fail', (command) => expect(cannotFail(command)).toBe(false));
