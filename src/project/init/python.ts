import { parse } from 'smol-toml';
import { shellQuote } from '../../platform/text.js';
import { valueAt } from '../../platform/yaml/issues.js';
import type { Check, Match } from './starter.js';
import { inFreshTree, shows, type Survey } from './survey.js';

const PYTHON_FILES = ['pyproject.toml', 'setup.py', 'setup.cfg', 'pytest.ini', 'tox.ini', 'requirements*.txt'];
const TEST_FILES = ['**/test_*.py', '**/*_test.py', '**/tests.py'];
const SETTINGS = ['pyproject.toml', 'setup.cfg', 'pytest.ini', 'tox.ini'];
/** Names for the dependencies that tests need, the narrowest first. */
const TEST_SETS = ['test', 'tests', 'testing', 'dev'];
// xunit1 is the form that names each test's file.
const PYTEST = 'pytest --junitxml=junit.xml -o junit_family=xunit1';

/** A check is used only if the setup installs its program. */
const CHECKS: Check[] = [
  { when: { files: ['pyproject.toml'], saying: /^\[tool\.ruff/m }, command: 'ruff check' },
  { when: { files: ['ruff.toml', '.ruff.toml'] }, command: 'ruff check' },
  { when: { files: ['setup.cfg', 'tox.ini'], saying: /^\[flake8\]/m }, command: 'flake8 --extend-exclude .venv' },
  { when: { files: ['.flake8'] }, command: 'flake8 --extend-exclude .venv' },
];

/**
 * A Python environment. Each worktree gets its own, since the person's may hold an editable install of their checkout.
 */
interface Environment {
  name: string;
  setup: string;
  /** The prefix that runs a program in this environment. */
  run: string;
  runPytest: string;
  /** Text that names what the setup installs. */
  installs: string;
}

function readProject(text = ''): (...path: string[]) => unknown {
  try {
    const table = parse(text);
    return (...path) => valueAt(table, path);
  } catch {
    return () => undefined;
  }
}

const names = (text: string, name: string): boolean => new RegExp(`(?<![\\w-])${name}(?![\\w-])`).test(text);

/** `tools` are what the test command needs, whether or not the project declares them. */
function environmentOf(survey: Survey, tools: string[]): Environment {
  const { texts, committed } = survey;
  const at = readProject(texts['pyproject.toml']);
  const legacy = `${texts['setup.py'] ?? ''}\n${texts['setup.cfg'] ?? ''}`;
  const extra = TEST_SETS.find(
    (name) =>
      at('project', 'optional-dependencies', name) ??
      new RegExp(`extras_require[^]*\\b${name}["']? *[:=]`).test(legacy),
  );
  const group = TEST_SETS.find((name) => at('dependency-groups', name));
  const declared = JSON.stringify([
    at('project', 'optional-dependencies', extra ?? ''),
    at('dependency-groups', group ?? ''),
  ]);
  const lacking = (installs: string): string[] => tools.filter((tool) => !names(installs, tool));

  if (inFreshTree(survey, 'uv.lock')) {
    const installs = declared + JSON.stringify([at('dependency-groups', 'dev'), at('tool', 'uv', 'dev-dependencies')]);
    const sets = `${extra ? ` --extra ${extra}` : ''}${group && group !== 'dev' ? ` --group ${group}` : ''}`;
    const runPytest = `uv run --no-sync${lacking(installs)
      .map((tool) => ` --with ${tool}`)
      .join('')} python -m `;
    return { name: 'uv', setup: `uv sync --frozen${sets}`, run: 'uv run --no-sync ', runPytest, installs };
  }

  const inVenv = { run: '.venv/bin/', runPytest: '.venv/bin/python -m ' };
  const create = "python3 -m venv .venv && echo '*' > .venv/.gitignore";
  if (committed.includes('poetry.lock') || at('tool', 'poetry')) {
    const installs =
      declared + JSON.stringify([at('tool', 'poetry', 'group'), at('tool', 'poetry', 'dev-dependencies')]);
    const install = `VIRTUAL_ENV="$PWD/.venv" poetry install --no-interaction${extra ? ` --extras ${extra}` : ''}`;
    const more = lacking(installs).join(' ');
    const steps = [create, install, ...(more ? [`.venv/bin/pip install ${more}`] : [])];
    return { name: 'poetry', setup: steps.join(' && '), ...inVenv, installs };
  }

  const lists = committed.filter((file) =>
    /^((dev|tests?)[-_])?requirements([-_/](dev|tests?|base))?\.txt$/.test(file),
  );
  const isPackage = Boolean(at('project') ?? at('build-system')) || committed.includes('setup.py');
  const ofGroup = [at('dependency-groups', group ?? '')].flat().filter((entry) => typeof entry === 'string');
  const wanted = [
    ...lists.flatMap((file) => ['-r', file]),
    ...(isPackage ? ['-e', extra ? `.[${extra}]` : '.'] : []),
    ...ofGroup,
  ];
  const installs = [declared, ...lists.map((file) => texts[file])].join('\n');
  const needsCov = usesCoverage(survey) && !names(installs, 'pytest-cov');
  const words = [...tools.filter((tool) => !ofGroup.includes(tool)), ...(needsCov ? ['pytest-cov'] : [])];
  const setup = `${create} && .venv/bin/pip install ${[...wanted, ...words].map(shellQuote).join(' ')}`;
  return { name: 'venv', setup, ...inVenv, installs };
}

const usesCoverage = (survey: Survey): boolean =>
  shows(survey, { files: SETTINGS, saying: /^addopts *= *(\[[^\]]*|.*(\n[ \t].*)*)--cov/m });

/** The flags that make pytest-django run the same tests as `manage.py test`, unless the project already sets them. */
function djangoFlags(survey: Survey, settings: string): string {
  const sets = (key: RegExp): boolean => shows(survey, { files: SETTINGS, saying: key });
  const module = sets(/DJANGO_SETTINGS_MODULE|--ds\b/) ? '' : ` --ds=${settings}`;
  return module + (sets(/^python_files/m) ? '' : " -o 'python_files=test*.py *_test.py'");
}

export function matchPython(survey: Survey): Match | undefined {
  const hasTests = shows(survey, { files: TEST_FILES }) || shows(survey, { files: PYTHON_FILES, saying: /pytest/ });
  if (!hasTests) return undefined;
  const django = /DJANGO_SETTINGS_MODULE["'], *["']([\w.]+)/.exec(survey.texts['manage.py'] ?? '')?.[1];
  const { name, setup, run, runPytest, installs } = environmentOf(
    survey,
    django ? ['pytest', 'pytest-django'] : ['pytest'],
  );
  // With this storage, a page that names a static file fails until the files are collected.
  const collects = django && shows(survey, { files: ['**/*.py'], saying: /^[^#\n]*ManifestStaticFilesStorage/m });
  const before = collects ? `${run}python manage.py collectstatic --noinput && ` : '';
  const options = django ? djangoFlags(survey, django) : '';
  const pytest = before + runPytest + PYTEST + options;
  const checks = CHECKS.filter(({ when, command }) => shows(survey, when) && names(installs, command.split(' ')[0]!));
  return {
    name: `${django ? 'Django and ' : ''}pytest with ${name}`,
    plain: `${before}${runPytest}pytest${options}`,
    commands: {
      test_command: pytest,
      test_report: 'junit.xml',
      test_selection_command: `${pytest}${usesCoverage(survey) ? ' --no-cov' : ''} {file}`,
      setup_command: setup,
      check_commands: [...new Set(checks.map(({ command }) => run + command))],
    },
  };
}
