import { dirname, join } from 'node:path';
import { readArguments, type Call } from './call.js';
import { isKnown, type Machine } from './machine.js';
import { NODE_OPTIONS, movedTo } from './wrappers.js';

/** A call of a test runner or of a package's script, with what narrows it. */
export interface TestRun {
  runner: string;
  /** Absolute paths. Empty when the call names none. */
  paths: string[];
  filters: string[];
  cwd: string;
}

const RUNNER =
  /^(jest|vitest( run)?|mocha|ava|tap|pytest|py\.test|unittest( discover)?|rspec|phpunit|cargo nextest run|(go|cargo|bun|deno|dotnet|mix|swift|playwright) test)(?= |$)/;
const SCRIPT_VERBS = ['run', 'run-script'];

/** Options that select only some of the tests, or none. FILTERS take a value, and FILTER_FLAGS do not. */
const FILTERS =
  '-t --testNamePattern --testPathPattern --testPathPatterns --test-name-pattern --test-shard -k -m -g --grep -run -list -bench --filter -F --shard --project --selectProjects --config -c --dir -p --package --test --bin -w --workspace --deselect --ignore -e --example --tag';
const FILTER_FLAGS =
  '-h --help --version -V --listTests --showConfig --clearCache --collect-only --co --fixtures --list --no-run -o --onlyChanged --changed --changedSince --onlyFailures --lf --last-failed --test-only --lib --doc';
/**
 * Options that take a value and select no tests. An unlisted option's value is read as a path, which errs toward
 * allowing the command.
 */
const SETTINGS = `${NODE_OPTIONS} --reporter --reporters -R --test-reporter --test-reporter-destination --test-concurrency --test-timeout --maxWorkers --timeout -timeout -count -n --tb --maxfail --junitxml --junit-xml --outputFile`;
/** Go's flags have one dash and many letters, so they would be misread as bundles of short options. */
const GO_SWITCHES = /^-(race|cover|short|json|failfast|coverprofile|covermode)\b/;

function narrowing(runner: string, args: string[], cwd: string): TestRun {
  // The runners behind `npm test --` and `cargo test --` read options after the dashes.
  const given = args.filter((arg) => arg !== '--' && !GO_SWITCHES.test(arg));
  const { operands, options } = readArguments(given, `${FILTERS} ${SETTINGS}`);
  const choosing = `${FILTERS} ${FILTER_FLAGS}`.split(' ');
  const filters = options.filter(([name]) => choosing.includes(name)).map((option) => option.join('='));
  return { runner, cwd, filters, paths: operands.map((path) => movedTo(cwd, path)) };
}

export function runnerRun({ program, args, cwd }: Call): TestRun | undefined {
  if (program === 'node' && args.includes('--test')) {
    return narrowing(
      'node',
      args.filter((arg) => arg !== '--test'),
      cwd,
    );
  }
  const [words] = RUNNER.exec([program, ...args.slice(0, 2)].join(' ')) ?? [];
  if (!words) return undefined;
  const rest = args.slice(words.split(' ').length - 1);
  if (program === 'cargo')
    return narrowing(
      program,
      rest.filter((arg) => arg !== '--workspace'),
      cwd,
    );
  if (program !== 'go') return narrowing(program.replace('.', ''), rest, cwd);
  // Without the dots, Go tests one package and none below it.
  const run = narrowing(program, rest, cwd);
  const trees = run.paths.filter((path) => path.endsWith('/...')).map(dirname);
  return trees.length > 0 ? { ...run, paths: trees } : undefined;
}

/** Reads a call such as `npm test`, with the script's text if the package has one. `runner` is the script's name. */
export function scriptRun({ program, args, cwd }: Call, machine: Machine): (TestRun & { script?: string }) | undefined {
  if (!['npm', 'pnpm', 'yarn', 'bun'].includes(program)) return undefined;
  const valued = '--prefix -C --dir --cwd -w --workspace --filter -F --loglevel';
  const outer = readArguments(args, valued, true);
  const isRun = SCRIPT_VERBS.includes(outer.operands[0] ?? '');
  const inner = readArguments(outer.operands.slice(isRun ? 1 : 0), valued, true);
  const [name, ...rest] = inner.operands;
  const isTest = /^(test|t|tst)$/.test(name ?? '');
  if (!name || (!isRun && (program === 'bun' || (program === 'npm' && !isTest)))) return undefined;

  const folder = packageFolder(outer.values('--prefix -C --dir --cwd').reduce(movedTo, cwd), machine);
  const run = narrowing(isTest && !isRun ? 'test' : name, rest, folder);
  const workspaces = [outer, inner].flatMap(({ values }) => values('-w --workspace --filter -F'));
  return { ...run, filters: [...run.filters, ...workspaces], script: scriptIn(folder, run.runner, machine) };
}

function packageFolder(cwd: string, machine: Machine): string {
  for (let folder = cwd; isKnown(folder) && folder !== '/'; folder = dirname(folder)) {
    if (machine.kindOf(join(folder, 'package.json'))) return folder;
  }
  return cwd;
}

function scriptIn(folder: string, name: string, machine: Machine): string | undefined {
  try {
    const manifest = JSON.parse(machine.readText(join(folder, 'package.json')) ?? '{}');
    const script: unknown = manifest.scripts?.[name];
    return typeof script === 'string' ? script : undefined;
  } catch {
    // The agent may be halfway through editing package.json. An invalid one runs no script.
    return undefined;
  }
}
