import { basename, resolve } from 'node:path';
import { entryFor, readArguments, type Call } from './call.js';
import { UNKNOWN, pathFrom } from './machine.js';
import { GAP } from './words.js';

/** What a wrapper program runs: another program, or shell text. */
export type Inner = { argv: string[]; variables?: [string, string][] } | { script: string; args?: string[] };

/** Programs that run the rest of their arguments, each with its options that take a value. */
const PREFIXES: Record<string, string> = {
  builtin: '',
  bunx: '-p --package',
  caffeinate: '-t -w',
  command: '',
  'cross-env': '',
  doas: '-u -C',
  env: '-u --unset -C --chdir -S --split-string',
  exec: '-a',
  ionice: '-c -n',
  nice: '-n --adjustment',
  nohup: '',
  npx: '-p --package -c --call',
  pnpx: '--package',
  setsid: '',
  stdbuf: '-i -o -e',
  sudo: '-u --user -g --group -h -p -C -D --chdir',
  time: '-f --format -o --output',
  timeout: '-s --signal -k --kill-after',
};
const RUNNERS = /^((npm|pnpm|yarn|bun) (exec|dlx|x)|(uv|poetry|pipenv|pdm|hatch) run|bundle exec)$/;
const RUNNER_OPTIONS = '-p --package --with --python --extra --group -w --workspace';
export const NODE_OPTIONS = '-r --require --import --loader --experimental-loader --env-file -C --conditions';

export function movedTo(cwd: string, folder: string): string {
  const path = pathFrom(cwd, folder);
  return path.startsWith('/') ? resolve(path) : UNKNOWN;
}

export function innerOf(call: Call): Inner[] {
  const { program, args } = call;
  if (/^(ba|da|z|k|a)?sh$/.test(program)) return shellInner(call);
  if (program === 'xargs') return xargsInner(call);
  if (program === 'find') return findActions(args).map((argv) => ({ argv }));
  if (program === 'node') return nodeInner(args);
  if (/^python[\d.]*$/.test(program)) {
    const at = args.indexOf('-m');
    return at < 0 ? [] : [{ argv: args.slice(at + 1) }];
  }
  if (RUNNERS.test(`${program} ${args[0]}`)) {
    return [{ argv: readArguments(args.slice(1), RUNNER_OPTIONS, true).operands }];
  }
  // pnpm and yarn also run an installed program by its bare name.
  if (/^(pnpm|yarn) (storyrun|jest|vitest|mocha)$/.test(`${program} ${args[0]}`)) return [{ argv: args }];
  return prefixInner(call);
}

function prefixInner({ program, args, cwd }: Call): Inner[] {
  const valued = entryFor(PREFIXES, program);
  if (valued === undefined) return [];
  const { operands, has, values } = readArguments(args, valued, true);
  if (program === 'command' && has('-v -V')) return [];
  const [script] = values(program === 'npx' ? '-c --call' : program === 'env' ? '-S --split-string' : '');
  if (script !== undefined) return [{ script: `${script} "$@"`, args: operands }];

  const argv = operands.slice(program === 'timeout' ? 1 : 0);
  const folders = values(program === 'env' ? '-C --chdir' : '-D --chdir');
  const variables = folders.map((folder): [string, string] => ['PWD', movedTo(cwd, folder)]);
  while (/^\w+=/.test(argv[0] ?? '')) variables.push(argv.shift()?.split(/=(.*)/s) as [string, string]);
  return [{ argv, variables }];
}

function shellInner({ args, stdin }: Call): Inner[] {
  const dashed = args.map((arg) => arg.replace(/^\+(?=[a-z]+$)/i, '-'));
  const { operands, has } = readArguments(dashed, '-o -O --rcfile --init-file', true);
  if (has('-n')) return [];
  if (has('-c')) return [{ script: operands[0] ?? '', args: operands.slice(2) }];
  return operands.length === 0 || has('-s') ? [{ script: stdin, args: operands }] : [{ argv: operands }];
}

function xargsInner({ args, stdin }: Call): Inner[] {
  const valued = '-I -J -n --max-args -P --max-procs -L -s -d --delimiter -E -a --arg-file';
  const { operands, values } = readArguments(args, valued, true);
  const [placeholder] = values('-I -J');
  const items = stdin.split(placeholder ? '\n' : /\s+/).filter(Boolean);
  if (operands.length === 0) return [];
  if (!placeholder) return [{ argv: [...operands, ...items] }];
  return items.map((item) => ({ argv: operands.map((arg) => arg.replaceAll(placeholder, () => item)) }));
}

/** Recognises a package's program that is started by its file, as in `node node_modules/jest/bin/jest.js`. */
function nodeInner(args: string[]): Inner[] {
  const { operands, has } = readArguments(args, NODE_OPTIONS, true);
  const [file = '', ...rest] = operands;
  if (has('--test -c --check -e --eval -p --print') || !/(^|\/)\.?bin\/|node_modules\//.test(file)) return [];
  return [{ argv: [basename(file).replace(/\.[cm]?js$/, ''), ...rest] }];
}

/** Paths that stand for whatever `find` finds: an unknown name in each folder that it searches. */
function foundBy(args: string[]): string[] {
  const rest = args.filter((arg) => !/^-[HLP]$/.test(arg));
  const end = rest.findIndex((arg) => /^[-(!]/.test(arg));
  const roots = end < 0 ? rest : rest.slice(0, end);
  return (roots.length > 0 ? roots : ['.']).map((root) => `${root}/${UNKNOWN}`);
}

function findActions(args: string[]): string[][] {
  return args.flatMap((arg, at) => {
    if (arg === '-delete') return [['rm', ...foundBy(args)]];
    if (!/^-(exec|ok)(dir)?$/.test(arg)) return [];
    const end = args.findIndex((word, index) => index > at && (word === ';' || word === '+'));
    const argv = args.slice(at + 1, end < 0 ? undefined : end);
    return foundBy(args).map((found) => argv.map((word) => word.replaceAll('{}', () => found)));
  });
}

/** What a program prints, for the few programs whose output follows from their command line. */
export function outputOf({ program, args, cwd, stdin }: Call): string {
  if (program === 'pwd') return cwd;
  if (program === 'cat' && args.length === 0) return stdin;
  if (program === 'echo' && !args[0]?.startsWith('-')) return args.join(' ').replaceAll(GAP, ' ');
  if (program === 'printf' && /^%s(\\[n0])?$/.test(args[0] ?? '')) return args.slice(1).join('\n');
  if (program === 'find' && !args.some((arg) => /^-(exec|printf)/.test(arg))) return foundBy(args).join('\n');
  return UNKNOWN;
}
