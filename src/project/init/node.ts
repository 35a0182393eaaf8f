import { pathMatcher } from '../../platform/files/patterns.js';
import { readManifest, type Manifest } from './manifest.js';
import { CHECK_SCRIPTS, MANAGERS, NODE_TEST, NPM, RUNNERS, type Manager, type Runner } from './node-tools.js';
import { cannotFail, stepsOf, unquoted } from './script.js';
import type { Commands, Match } from './starter.js';
import { inFreshTree, type Survey } from './survey.js';
import { FANS_OUT, loadsBuiltFiles, membersOf, type Member } from './workspace.js';

type Scripts = Record<string, string>;
type Step = string[];

const ON_PATH = /^(node|npm|npx|pnpm|yarn|bun|sh|bash|env|make|rm|cp|mv|mkdir|echo)$|\//;
const IS_CHECK = /lint|prettier|format|type-?check|\b(xo|standard|tsd|biome|types)\b|--noEmit/;
const REWRITES = /--(fix|write)\b/;
// Options to remove from a script: those that our own flags replace, and those that keep the runner from ending.
const REPLACED =
  /^(--(watch|watchAll|ci|run|json|outputFile[.\w]*|reporter|reporter-options?|test-reporter[\w-]*)|-R|watch)(=|$)/;
const TAKES_VALUE =
  /^(-[crRtu]|--(config|require|import|loader|experimental-loader|env|env-file|projects?|root|rootDir|dir|file|ignore|exclude|extension|timeout|ui|outputFile[.\w]*|reporter|reporter-options?|test-reporter[\w-]*))$/;
const TEST_FILE = /(^|\/)test\/.*\.[cm]?js$|(^|[/._-])test\.[cm]?js$/;

const runnerOf = (step: Step): Runner | undefined => RUNNERS.find(({ word }) => step.some((part) => word.test(part)));

/**
 * A script's steps, including its pre and post scripts. A call of another script is expanded only if the test runner is
 * in that script.
 */
function scriptSteps(scripts: Scripts, name: string, depth = 0): Step[] | undefined {
  const whole = [`pre${name}`, name, `post${name}`].flatMap((hook) => scripts[hook] ?? []).join(' && ');
  return stepsOf(whole)?.flatMap((step) => {
    const [, called = '', rest = ''] = /^(?:npm|pnpm|yarn) (?:run )?([\w:.-]+)(?: --)?(.*)$/.exec(step.join(' ')) ?? [];
    const inner = depth < 5 && called in scripts ? scriptSteps(scripts, called, depth + 1) : undefined;
    if (!inner?.some(runnerOf)) return [step];
    return inner.map((each) => (runnerOf(each) ? [...each, ...(stepsOf(rest)?.[0] ?? [])] : each));
  });
}

/** Replaces each call of another script by that script's text. */
function inlined(scripts: Scripts, script: string, depth = 0): string {
  return script.replace(/\b(?:npm|pnpm|yarn) (?:run )?([\w:.-]+)(?= *(?:$|[&|;]))/g, (call, name: string) =>
    depth < 5 && Object.hasOwn(scripts, name) ? `(${inlined(scripts, scripts[name] ?? '', depth + 1)})` : call,
  );
}

/** Makes a step runnable outside a package script, where a package's programs are not on PATH. */
function standalone(step: Step, { exec }: Manager): string {
  const at = step.findIndex((word) => !/^\w+=/.test(word));
  return (ON_PATH.test(step[at] ?? '') ? step : step.toSpliced(at, 0, exec)).join(' ');
}

function withoutReplaced(words: Step): Step {
  const isValueOfReplaced = (at: number): boolean =>
    REPLACED.test(words[at - 1] ?? '') && TAKES_VALUE.test(words[at - 1] ?? '');
  return words.filter((word, at) => !REPLACED.test(word) && !isValueOfReplaced(at));
}

function runnerCommands(written: Step, runner: Runner, manager: Manager, files: string[]): [string, string] {
  const step = withoutReplaced(written);
  const at = step.findIndex((word) => runner.word.test(word)) + 1;
  const [start, rest] = [step.slice(0, at), step.slice(at)];
  const suite = runner.flagsFirst ? [...start, runner.flags, ...rest] : [...step, runner.flags];

  // One file cannot meet a coverage threshold, and the suite's own paths would select more than that file.
  const wrapper = start.findIndex((word) => word === 'c8' || word === 'nyc');
  const program = start.includes('node') ? start.indexOf('node') : at - (runner.flagsFirst ? 2 : 1);
  const bare = wrapper < 0 ? start : [...start.slice(0, wrapper), ...start.slice(program)];
  const isPath = (word: string, index: number): boolean =>
    !word.startsWith('-') && !TAKES_VALUE.test(rest[index - 1] ?? '') && files.some(pathMatcher([unquoted(word)]));
  const options = rest.filter((word, index) => !isPath(word, index) && !/^--\S*coverage/.test(word));
  return [standalone(suite, manager), standalone([...bare, ...options, runner.flags, runner.select], manager)];
}

const FAILURES = "sed -n '/<failure/,/<.failure/p'";

/** Makes a runner that prints nothing show its failures. `show` is the command that prints them from the report. */
function showingFailures({ isSilent }: Runner, command: string, show: string): string {
  return isSilent ? `${command} || { ${show}; false; }` : command;
}

function withReport(runner: Runner, suite: string, selection: string): Commands {
  const show = `${FAILURES} ${runner.report}`;
  return {
    test_command: showingFailures(runner, suite, show),
    test_report: runner.report,
    test_selection_command: showingFailures(runner, selection, show),
  };
}

/** Steps that prepare for the runner stay before it. The other steps, such as a linter, become checks. */
function testCommands(steps: Step[], runner: Runner, manager: Manager, { files }: Survey, script?: string): Commands {
  const at = steps.findIndex((step) => runnerOf(step) === runner);
  const step = steps[at] ?? [];
  const prepares = (other: Step, index: number): boolean => index < at && !IS_CHECK.test(other.join(' '));
  const before = steps.filter(prepares).map((other) => standalone(other, manager));
  const [suite, selection] = runnerCommands(step, runner, manager, files);
  const isWholeScript = steps.length === 1 && step.join(' ') === script;
  const takesFlags = isWholeScript && !runner.flagsFirst && withoutReplaced(step).length === step.length;
  const whole = takesFlags ? `${manager.testWith} ${runner.flags}` : [...before, suite].join(' && ');
  return {
    ...withReport(runner, whole, [...before, selection].join(' && ')),
    check_commands: steps
      .filter((other, index) => index !== at && !prepares(other, index))
      .map((other) => standalone(other, manager)),
  };
}

/** The runner that all packages' test scripts use, provided that our flags can be appended to each of those scripts. */
function sharedRunner(members: Member[]): Runner | undefined {
  const runners = members
    .filter(({ scripts }) => 'test' in scripts)
    .map(({ scripts }) => {
      const last = stepsOf(scripts.test ?? '')?.at(-1) ?? [];
      return withoutReplaced(last).length === last.length ? runnerOf(last) : undefined;
    });
  return new Set(runners).size === 1 && !runners[0]?.flagsFirst ? runners[0] : undefined;
}

/** The commands for a workspace in which each package runs its own tests and writes its own report. */
function workspaceCommands(runner: Runner, { testWith, each }: Manager): Commands {
  const { flags, report, select } = runner;
  // From any folder of a package, the manager finds that package's script.
  const selection = `top=$PWD && cd {dir} && ${testWith} ${flags} ${select.replaceAll('{file}', '"$top"/{file}')}`;
  const inAll = `find . -name node_modules -prune -o -name ${report} -exec ${FAILURES} {} +`;
  return {
    test_command: showingFailures(runner, `${each?.('test')} ${flags}`, inAll),
    test_report: `**/${report}`,
    test_selection_command: showingFailures(runner, selection, `${FAILURES} "$(npm prefix --no-workspaces)"/${report}`),
  };
}

/**
 * A guess for a test script that names no known runner: it may wrap the one among the dependencies, and pass flags on.
 */
function throughWrapper(runner: Runner, { testWith }: Manager): Commands {
  return withReport(runner, `${testWith} ${runner.flags}`, `${testWith} ${runner.flags} ${runner.select}`);
}

function managerOf(survey: Survey, { packageManager }: Manifest): Manager {
  const isDeclared = ({ name, versions }: Manager): boolean =>
    packageManager.startsWith(`${name}@`) && (versions?.test(packageManager) ?? true);
  const isMarked = ({ files }: Manager): boolean => files.some((file) => inFreshTree(survey, file));
  return MANAGERS.find(isDeclared) ?? MANAGERS.find(isMarked) ?? NPM;
}

export function matchNode(survey: Survey): Match | undefined {
  const manifest = readManifest(survey.texts['package.json']);
  if (!manifest) return undefined;
  const { scripts } = manifest;
  const dependencies = { ...manifest.dependencies, ...manifest.devDependencies };
  const manager = managerOf(survey, manifest);

  const isUsable = (script = ''): boolean =>
    !cannotFail(inlined(scripts, script)) && !script.includes('no test specified');
  const name = ['test', 'test:unit', 'test:ci'].find((candidate) => isUsable(scripts[candidate]));
  const implied =
    RUNNERS.find(({ dependency = '' }) => dependency in dependencies) ??
    (survey.files.some((file) => TEST_FILE.test(file)) ? NODE_TEST : undefined);
  const steps = (name ? scriptSteps(scripts, name) : stepsOf(implied?.start ?? '')) ?? [];
  const members = membersOf(survey, manifest);
  const inEach = (script: string): string | undefined =>
    members.some((member) => script in member.scripts) ? manager.each?.(script).replace(/ --$/, '') : undefined;
  const isPerPackage = Boolean(inEach('test')) && (!name || FANS_OUT.test(scripts[name] ?? ''));
  const runner = isPerPackage ? sharedRunner(members) : steps.map(runnerOf).find(Boolean);
  const script = name ? (name === 'test' ? `${manager.name} test` : `${manager.run} ${name}`) : inEach('test');
  const tests: Commands = !runner
    ? { test_command: script }
    : isPerPackage
      ? workspaceCommands(runner, manager)
      : testCommands(steps, runner, manager, survey, scripts.test);

  const build = loadsBuiltFiles(members, survey) && ('build' in scripts ? `${manager.run} build` : inEach('build'));
  const afterBuild = <T extends string | undefined>(command: T): T | string =>
    build && command && !/\bbuild\b/.test(command) ? `${build} && ${command}` : command;

  const checks = CHECK_SCRIPTS.flatMap((row) => row.find((check) => check in scripts) ?? [])
    .filter((check) => isUsable(scripts[check]) && !REWRITES.test(scripts[check] ?? ''))
    .map((check) => `${manager.run} ${check}`);
  const spelledOut = (command: string): string =>
    command.replace(/^(pnpm|yarn) (\S+)$/, (short, tool, script) =>
      script in scripts ? `${tool} run ${script}` : short,
    );
  const needsInstall = Object.keys(dependencies).length > 0 || Boolean(manifest.workspaces) || manager !== NPM;
  const install = inFreshTree(survey, manager.lock) ? manager.install : manager.installUnlocked;
  return {
    name: runner ? `${manager.name} with ${runner.name}` : manager.name,
    guess:
      !runner && !isPerPackage && name === 'test' && implied?.dependency ? throughWrapper(implied, manager) : undefined,
    plain: afterBuild(script),
    commands: {
      ...tests,
      test_command: afterBuild(tests.test_command),
      test_selection_command: afterBuild(tests.test_selection_command),
      setup_command: needsInstall || survey.above.includes(manager.lock) ? install : undefined,
      check_commands: [...new Set([...(tests.check_commands ?? []).map(spelledOut), ...checks])].map((check) =>
        /type|tsc/.test(check) ? afterBuild(check) : check,
      ),
    },
  };
}
