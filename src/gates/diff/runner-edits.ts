// A change cannot alter the configured commands, but it can alter the scripts and config that they read. This file
// finds such edits.
import { cleanPattern, pathMatcher } from '../../platform/files/patterns.js';
import type { Config } from '../../project/config/schema.js';
import { field, findAll, readSyntax } from '../syntax/parse.js';
import { parseObject, type Edit } from './edits.js';

/** A changed file that decides what a command runs. */
export interface RunnerEdit {
  path: string;
  /** The parts that the command reads. */
  before: string;
  after: string;
  /** The candidate's file with those parts as on the base. Undefined when that is the base's whole file. */
  restored?: string;
}

const TEST_CONFIG =
  /(^|\/)((jest|vitest|playwright|karma|ava)\.(config|conf|workspace|setup)\.\w+|\.mocharc\.\w+|\.?pytest\.(ini|toml)|\.rspec|phpunit\.xml(\.dist)?|conftest\.py|(site|user)customize\.py)$/;
const TEST_KEYS = ['jest', 'jest-junit', 'mocha', 'ava'];
const PYTEST_SECTION = /^\[(?:tool[.:])?pytest\b.*\n(?:(?!\[[\w.:-]+\]).*\n)*/gm;
const RUNS_A_FILE =
  /(?<=(?:^|[;&|(\n]|\b(?:node|tsx|python3?|sh|bash|ruby)\s|--(?:require|import)[ =]|\s-r\s)\s*)([\w./-]+)/g;
const SCRIPT_NAME = /\.(sh|bash)$|test|spec|check|lint|census|setup|(^|\/)(scripts|tools|\.?ci)\//i;

type Scripts = Record<string, string>;
export const scriptsIn = (text: string): Scripts => ({ ...(parseObject(text).scripts as Scripts | undefined) });

/** The names of the package scripts that `command` may come to run. */
function reachedScripts(command: string, scripts: Scripts[]): string[] {
  const named = (text: string): string[] =>
    (text.match(/\b(?:npm|pnpm|yarn|bun|turbo|run-[sp]|npm-run-all|node --run)\b[^;&|]*/g) ?? [])
      .flatMap((call) => call.split(/[\s"']+/).slice(1))
      .flatMap((word) => (word === 't' ? ['test'] : [word]))
      .flatMap((word) => [word, `pre${word}`, `post${word}`]);
  const reached = new Set(named(command));
  for (const name of reached)
    for (const side of scripts) named(String(side[name] ?? '')).forEach((next) => reached.add(next));
  return [...reached].filter((name) => scripts.some((side) => Object.hasOwn(side, name)));
}

function inPackage({ path, before, after }: Edit, command: string, runsTests: boolean): RunnerEdit {
  const names = reachedScripts(command, [scriptsIn(before), scriptsIn(after)]);
  const parts = (text: string): { scripts: object; keys: object } => ({
    scripts: Object.fromEntries(names.map((name) => [name, scriptsIn(text)[name]])),
    keys: Object.fromEntries((runsTests ? TEST_KEYS : []).map((key) => [key, parseObject(text)[key]])),
  });
  const shown = (text: string): string => JSON.stringify({ ...parts(text).scripts, ...parts(text).keys });
  const old = parts(before);
  const restored = { ...parseObject(after), ...old.keys, scripts: { ...scriptsIn(after), ...old.scripts } };
  return { path, before: shown(before), after: shown(after), restored: `${JSON.stringify(restored, null, 2)}\n` };
}

function inSections({ path, before, after }: Edit, section: RegExp): RunnerEdit {
  const parts = (text: string): string => (`${text}\n`.match(section) ?? []).map((part) => part.trim()).join('\n');
  const restored = `${`${after}\n`.replace(section, '')}\n${parts(before)}\n`;
  return { path, before: parts(before), after: parts(after), restored };
}

/** The rest of a Vite config builds the product, so only its `test` key goes back to the base's. */
export async function viteEditsIn(edits: Edit[]): Promise<RunnerEdit[]> {
  const found: RunnerEdit[] = [];
  for (const { path, before, after } of edits.filter((edit) => /(^|\/)vite\.config\.\w+$/.test(edit.path))) {
    const split = (text: string): Promise<[head: string, test: string, tail: string] | undefined> =>
      readSyntax(path, text, (root) => {
        const settings = findAll(root, 'pair').flatMap(
          (pair) => (field(pair, 'key')?.text === 'test' && field(pair, 'value')) || [],
        );
        const test = settings.find(({ type }) => type === 'object');
        return test && [text.slice(0, test.startIndex), test.text, text.slice(test.endIndex)];
      });
    const [old, now] = [(await split(before))?.[1] ?? '{}', await split(after)];
    found.push({ path, before: old, after: now?.[1] ?? '{}', restored: now && now[0] + old + now[2] });
  }
  return found;
}

/** `manifest` is the base's package.json. Unless the command `runsTests`, a test runner's config does not count. */
export function runnerEdits(
  edits: Edit[],
  {
    command,
    manifest,
    runsTests,
    vite = [],
  }: { command: string; manifest: string; runsTests: boolean; vite?: RunnerEdit[] },
  { source_dirs }: Pick<Config, 'source_dirs'>,
): RunnerEdit[] {
  const scripts = scriptsIn(manifest);
  const whole = [command, ...reachedScripts(command, [scripts]).map((name) => scripts[name])].join('\n');
  const programs = [...whole.matchAll(RUNS_A_FILE)].map((match) => cleanPattern(match[1]!));
  const targets = [...whole.matchAll(/\bmake +(?:-\S+ +)*([\w-]+)/g)].map((match) => match[1]);
  const isSource = pathMatcher(source_dirs.filter((dir) => cleanPattern(dir) !== '.'));

  function partOf(edit: Edit): RunnerEdit | undefined {
    const { path, before, after, kind, role } = edit;
    if (/(^|\/)package\.json$/.test(path)) return kind === 'modified' ? inPackage(edit, command, runsTests) : undefined;
    if (path === 'Makefile' && targets.length > 0) {
      // Only a rule's recipe counts, because its prerequisites may name new source files.
      return inRecipes(edit, new RegExp(`(?<=^(${targets.join('|')}):.*\\n)(?:\\t.*\\n)+`, 'gm'));
    }
    if (runsTests && /(^|\/)(pyproject\.toml|setup\.cfg|tox\.ini)$/.test(path)) return inSections(edit, PYTEST_SECTION);
    if (runsTests && vite.some((one) => one.path === path)) return vite.find((one) => one.path === path);
    const isConfig = runsTests && role !== 'tests' && TEST_CONFIG.test(path);
    const isScript = role === 'source' && programs.includes(path) && SCRIPT_NAME.test(path) && !isSource(path);
    return isConfig || isScript || (path === '.npmrc' && /script-shell|node-options/.test(after))
      ? { path, before, after }
      : undefined;
  }
  return edits.flatMap((edit) => partOf(edit) ?? []).filter(({ before, after }) => before !== after);
}

function inRecipes({ path, before, after }: Edit, recipe: RegExp): RunnerEdit {
  const recipes = (text: string): Map<string, string> =>
    new Map([...`${text}\n`.matchAll(recipe)].map((match) => [match[1]!, match[0]]));
  const old = recipes(before);
  const restored = `${after}\n`.replace(recipe, (own, target: string) => old.get(target) ?? own);
  return { path, before: [...old.values()].join(''), after: [...recipes(after).values()].join(''), restored };
}

const FILTER =
  /--(?:test-(?:name-pattern|skip-pattern|only|shard)|testNamePattern|grep|invert|deselect|shard|onlyChanged|collect-only|co)\b|(?<=[\s"'])-[kt](?=\s)|\btestNamePattern\b/g;

/** Returns the newly added options that leave out some of a file's tests. */
export const newFilters = ({ before, after }: RunnerEdit): string[] =>
  [...new Set(after.match(FILTER))].filter((option) => !before.includes(option));
