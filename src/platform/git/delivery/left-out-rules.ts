// What lies in the worktree and is no part of the change, and how that is put to agents and people.
import { z } from 'zod';
import { parseJson } from '../../json.js';
import { plural } from '../../text.js';
import { MAX_DELIVERED_BYTES } from './caches.js';

/** Files that stay out of snapshots for one reason. Paths are as git names them. */
export interface LeftOut {
  /** A file, or a folder that holds no delivered file. */
  path: string;
  kind: 'ignored' | 'provided' | 'checkout' | 'submodule' | 'large' | 'cache' | 'dependencies';
  /** The ignore rule, with the file that has it. */
  rule?: string;
  /** Empty for dependencies, which are neither listed nor saved. */
  files: string[];
}

/** A file that the change names and does not hold. */
export interface Need {
  by: string;
  file: string;
  leftOut: LeftOut;
}

/** A changed path that no branch may get. `problem` completes its name. */
export interface Unfit {
  path: string;
  problem: string;
}

/** Turns a path as git names it into one from the project's folder. */
export type Naming = (path: string) => string;

export const GENERATED_FILE = 'generated.json';
const generatedSchema = z.object({ paths: z.array(z.string().min(1)).max(50), by: z.string().trim().min(1).max(200) });

/** A stage's declaration that a command or the running program makes these paths, so a checkout does not need them. */
export type Generated = z.infer<typeof generatedSchema>;

export const generatedIn = (text: unknown): Generated[] =>
  [typeof text === 'string' && parseJson(text)].flat().flatMap((one) => generatedSchema.safeParse(one).data ?? []);

/** Each machine has its own settings, logs and databases, and code that names one expects no more. */
const LOCAL = /(^|\/)\.env(\.[^/]*)?$|\.(log|pid|tmp|db|sqlite3?)$/;

/** The files that another checkout could miss. What the setup or `copy_files` puts at a path, it puts there anywhere. */
export function mayBeNeeded({ kind, path, files }: LeftOut): string[] {
  return files.filter((file) => kind !== 'cache' && !LOCAL.test(file) && !(kind === 'provided' && file === path));
}

export const megabytes = (bytes: number): string => `${Math.round(bytes / 1e6)} MB`;

function reasonOf({ kind, rule }: LeftOut): string {
  return {
    ignored: `git ignores it, by the rule ${rule}`,
    provided: 'that path belongs to setup_command or copy_files',
    checkout: 'it is another git checkout',
    submodule: 'it lies in a submodule',
    large: `it is larger than ${megabytes(MAX_DELIVERED_BYTES)}`,
    cache: 'it is a cache',
    dependencies: 'it holds installed dependencies',
  }[kind];
}

export function describeLeftOut(leftOut: LeftOut, name: Naming): string {
  const { path, files, kind } = leftOut;
  const [only] = files.length === 1 && kind !== 'checkout' ? files : [];
  const what = only ? name(only) : `${name(path)}/${files.length > 0 ? ` (${plural(files.length, 'file')})` : ''}`;
  return `${what} is not delivered: ${reasonOf(leftOut)}.`;
}

const describeNeed = ({ by, file, leftOut }: Need, name: Naming): string =>
  `${name(by)} needs ${name(file)}, which is not delivered: ${reasonOf(leftOut)}.`;

const describeUnfit = ({ path, problem }: Unfit, name: Naming): string => `${name(path)} ${problem}.`;

export const DO_WITHOUT = 'Do without it, or write blocked.json to say what a person has to change there.';

export const describeSubmoduleEdit = (path: string): string =>
  `${path} is a submodule, and no work inside one is delivered. The engine will save your edit as a patch and undo it. ${DO_WITHOUT}`;

export const HOW_TO_DELIVER =
  'To deliver an ignored file, `git add --force` it or add an exception to .gitignore. Move any other that the change needs.';

const HOW_TO_DECLARE = `If a command or the running program makes it, say so in ${GENERATED_FILE} in your outputs folder: {"paths": ["dist/"], "by": "npm run build"}.`;

const MAX_TOLD = 10;

/** What a stage has to put right before its work can be delivered. */
export function describeFaults(unfit: Unfit[], needs: Need[], name: Naming): string[] {
  return [
    ...unfit.slice(0, MAX_TOLD).map((one) => describeUnfit(one, name)),
    ...needs.slice(0, MAX_TOLD).map((need) => describeNeed(need, name)),
    ...(needs.length > 0 ? [HOW_TO_DELIVER, HOW_TO_DECLARE] : []),
  ];
}
