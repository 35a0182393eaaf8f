import { basename } from 'node:path';
import { entryFor, readArguments, type Call } from './call.js';
import { UNKNOWN, isKnown, pathFrom, type Machine } from './machine.js';
import type { Write } from './places.js';

type KindOf = Machine['kindOf'];
type Writer = (args: string[], kindOf: KindOf) => Write[];

const writes = (reach: Write['reach'], paths: string[]): Write[] =>
  paths.filter((path) => path !== '' && path !== '-').map((path) => ({ path, reach }));

const toOperands =
  (reach: Write['reach'], valued = '', skipped = 0): Writer =>
  (args) =>
    writes(reach, readArguments(args, valued).operands.slice(skipped));

const toOption =
  (names: string, otherValued = ''): Writer =>
  (args) =>
    writes('content', readArguments(args, `${names} ${otherValued}`).values(names));

/** The sources of a copy, and the paths that they are copied to. */
function copied(args: string[], kindOf: KindOf, valued = '-S --suffix'): { sources: string[]; targets: string[] } {
  const { operands: sources, values, has } = readArguments(args, `-t --target-directory ${valued}`);
  const [folder] = values('-t --target-directory');
  const target = folder ?? (sources.length > 1 ? sources.pop() : undefined) ?? '.';
  const isFolder =
    folder !== undefined || target === '.' || sources.length > 1 || target.endsWith('/') || kindOf(target) === 'folder';
  if (!isFolder || has('-T --no-target-directory')) return { sources, targets: [target] };
  return { sources, targets: sources.map((source) => `${target}/${basename(source)}`) };
}

const move: Writer = (args, kindOf) => {
  const { sources, targets } = copied(args, kindOf);
  return [...writes('tree', sources), ...writes('entry', targets)];
};

/** Handles `sed -i` and `perl -i`. Their first operand is the script, unless an option gave the script. */
const inPlace =
  (flag: RegExp, script: string): Writer =>
  (args) => {
    if (!args.some((arg) => flag.test(arg))) return [];
    // Text attached to `-i` is a backup suffix, not more options. On macOS the suffix is a separate, empty word.
    const rest = args.filter((arg) => arg !== '').map((arg) => (flag.test(arg) ? '-i' : arg));
    const { operands, has } = readArguments(rest, script);
    return writes('content', operands.slice(has(script) ? 0 : 1));
  };

const tar: Writer = ([first = '', ...args]) => {
  const { has, values } = readArguments([first.replace(/^(?!-)/, '-'), ...args], '-f --file -C --directory');
  if (has('-c --create -r -u')) return writes('content', values('-f --file'));
  if (!has('-x --extract') || has('-O --to-stdout')) return [];
  return writes('content', [`${values('-C --directory').at(-1) ?? '.'}/${UNKNOWN}`]);
};

const rsync: Writer = (args) => {
  const { operands, has } = readArguments(args, '-e --rsh --exclude --include --exclude-from -f --filter');
  const target = operands.length > 1 && !has('-n --dry-run') ? operands.slice(-1) : [];
  return writes(
    'content',
    target.filter((path) => !path.includes(':')),
  );
};

const WRITERS: Record<string, Writer> = {
  tee: toOperands('content'),
  touch: toOperands('content', '-d --date -r --reference -t'),
  truncate: toOperands('content', '-s --size -r --reference'),
  shred: toOperands('content', '-n -s'),
  chmod: (args, kindOf) => toOperands('content', '', args.some((arg) => /^-[rwx]+$/.test(arg)) ? 0 : 1)(args, kindOf),
  chown: toOperands('content', '', 1),
  chgrp: toOperands('content', '', 1),
  mkdir: (args, kindOf) => toOperands('entry', '-m --mode')(args, kindOf).filter(({ path }) => !kindOf(path)),
  rm: toOperands('tree'),
  rmdir: toOperands('entry'),
  unlink: toOperands('entry'),
  mv: move,
  cp: (args, kindOf) => writes('content', copied(args, kindOf).targets),
  // With -n, a link to a folder is replaced, not entered.
  ln: (args, kindOf) => writes('entry', copied(args, readArguments(args).has('-n -h') ? () => 'file' : kindOf).targets),
  install: (args, kindOf) =>
    args.includes('-d')
      ? toOperands('entry', '-m -o -g')(args, kindOf)
      : writes('entry', copied(args, kindOf, '-m --mode -o -g').targets),
  rsync,
  sed: inPlace(/^(-[nErsuz]*i|--in-place)/, '-e --expression -f --file'),
  perl: inPlace(/^-[pnlaw0-9]*i/, '-e -E'),
  dd: (args) =>
    writes(
      'content',
      args.filter((arg) => arg.startsWith('of=')).map((arg) => arg.slice(3)),
    ),
  patch: (args) => {
    const { operands, has, values } = readArguments(args, '-p -i --input -o --output -d --directory');
    return has('--dry-run') ? [] : writes('content', has('-o --output') ? values('-o --output') : operands.slice(0, 1));
  },
  tar,
  unzip: toOption('-d'),
  sort: toOption('-o --output', '-t -k'),
  curl: toOption('-o --output', '-X -H -d -u -w -A -F'),
  wget: toOption('-O --output-document -P --directory-prefix'),
};

/** The files that a call writes, for the programs whose arguments name them. */
export function writesOf({ program, args, cwd }: Pick<Call, 'program' | 'args' | 'cwd'>, machine: Machine): Write[] {
  const kindOf: KindOf = (path) => (isKnown(pathFrom(cwd, path)) ? machine.kindOf(pathFrom(cwd, path)) : undefined);
  const found = entryFor(WRITERS, program === 'gsed' ? 'sed' : program)?.(args, kindOf) ?? [];
  return found.map(({ path, reach }) => ({ path: pathFrom(cwd, path), reach }));
}
