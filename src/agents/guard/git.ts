import { readArguments, type Call } from './call.js';
import { UNKNOWN, pathFrom, type Machine } from './machine.js';
import type { Places, Write } from './places.js';
import { writesOf } from './writers.js';

const GLOBAL_OPTIONS = '-C -c --git-dir --work-tree --namespace --config-env';
const CREATE_OPTIONS =
  '-b -B --branch --initial-branch --depth -o --origin -c --config --reference --template --filter';
const AIMING_VARIABLES = ['GIT_DIR', 'GIT_WORK_TREE', 'GIT_COMMON_DIR', 'GIT_INDEX_FILE'];
const PUSHES = /^(push|send-pack|http-push|(subtree|lfs) push|svn dcommit)( |$)/;
/** These do not act on the repository of the folder that they are run in. */
const NEEDS_NO_REPOSITORY = ['', 'version', 'help', 'clone', 'init', 'ls-remote'];

const PUSH = 'git may not push. Leave your work in the worktree: storyrun commits and delivers it.';
const SHARED_CONFIG =
  "git's global and system settings are the person's. Use `git config --local`, or `git -c NAME=VALUE` for one command.";

export function gitRefusal(call: Call, places: Places, machine: Machine): string | undefined {
  if (call.program !== 'git') return undefined;
  const global = readArguments(call.args, GLOBAL_OPTIONS, true);
  const [name = '', ...args] = global.operands;
  const alias = global.values('-c').find((setting) => setting.startsWith(`alias.${name}=`));
  const verb = alias?.replace(/^[^=]*=(!\s*git\s+)?/, '') ?? name;
  if (args.includes('--help')) return undefined;
  const subverbs = readArguments(args, '-P --prefix').operands;
  if (PUSHES.test([verb, ...subverbs].join(' '))) return PUSH;

  const cwd = global.values('-C').reduce(pathFrom, call.cwd);
  const named = [...global.values('--git-dir --work-tree'), ...AIMING_VARIABLES.map((key) => call.variables.get(key))];
  const aims = named.flatMap((path) => (path ? pathFrom(cwd, path) : []));
  const other = [...aims, ...(NEEDS_NO_REPOSITORY.includes(verb) ? [] : [cwd])].find((path) => !places.isOurs(path));
  if (other) {
    return `git is aimed at ${other.replaceAll(UNKNOWN, '…')}, which is not this turn's repository. Run git in the worktree, which has the whole history.`;
  }

  if (verb === 'config' && changesConfig(args) && readArguments(args).has('--global --system')) return SHARED_CONFIG;
  const writes = ['rm', 'mv'].includes(verb)
    ? writesOf({ program: verb, args, cwd }, machine)
    : pathsMade(verb, args).map((path): Write => ({ path: pathFrom(cwd, path), reach: 'content' }));
  return writes.map((write) => places.refusal(write)).find(Boolean);
}

function changesConfig(args: string[]): boolean {
  const { operands, has } = readArguments(args, '-f --file --type --default');
  if (has('--get --get-all --get-regexp --get-urlmatch -l --list') || /^(get|list)$/.test(operands[0] ?? ''))
    return false;
  return operands.length > 1 || operands[0] === 'edit' || has('--unset --unset-all --remove-section -e --edit');
}

function pathsMade(verb: string, args: string[]): string[] {
  const [first, second] = readArguments(args, CREATE_OPTIONS).operands;
  if (verb === 'init') return [`${first ?? '.'}/.git`];
  if (verb === 'clone') return [second ?? `./${UNKNOWN}`];
  if (verb === 'worktree' && first === 'add' && second) return [second];
  if (verb === 'config' && changesConfig(args)) return readArguments(args, '-f --file').values('-f --file');
  return [];
}
