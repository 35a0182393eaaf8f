// Finds what would keep a change from working in another checkout. Both the engine and `storyrun check` use this.
import { posix } from 'node:path';
import { groupsOf } from '../../lists.js';
import { oneLine } from '../../text.js';
import { MAX_DELIVERED_BYTES } from './caches.js';
import type { Git } from '../command.js';
import { mayBeNeeded, megabytes, type LeftOut, type Need, type Unfit } from './left-out-rules.js';
import { resolveInTree } from './links.js';
import { References, deliveredNames, mayNeedFiles, stemOf } from './references.js';
import { ABSENT, GITLINK, LINK, compare, linksIn, pathsIn, type Difference } from '../store/trees.js';

/** A longer file is data, or was generated. */
const MAX_READ_BYTES = 500_000;

export type Changed = Difference & { bytes: number; bytesBefore: number };

/** The files and links that `to` adds or changes, with their sizes. */
export async function changedFiles(git: Git, from: string, to: string): Promise<Changed[]> {
  const changed = (await compare(git, from, to)).filter(({ mode }) => mode !== ABSENT && mode !== GITLINK);
  if (changed.length === 0) return [];
  const input = changed.map(({ id, before }) => `${id}\n${before.id}\n`).join('');
  const sizes = (await git.run(['cat-file', '--batch-check=%(objectsize)'], { input })).split('\n').map(Number);
  return changed.map((one, at) => ({ ...one, bytes: sizes[at * 2] || 0, bytesBefore: sizes[at * 2 + 1] || 0 }));
}

export async function unfitIn(git: Git, from: string, to: string): Promise<Unfit[]> {
  const unfit: Unfit[] = [];
  for (const { path, mode, bytes, bytesBefore } of await changedFiles(git, from, to)) {
    if (bytes > MAX_DELIVERED_BYTES && bytesBefore <= MAX_DELIVERED_BYTES)
      unfit.push({ path, problem: `has grown to ${megabytes(bytes)}, which is too large for a branch` });
    if (mode !== LINK) continue;
    const targetOf = await linksIn(git, to);
    if ((await resolveInTree(path, targetOf)) !== null) continue;
    const target = oneLine((await targetOf(path)) ?? '', 120);
    unfit.push({ path, problem: `is a link that leaves the repository, to ${target}. Remove it` });
  }
  return unfit;
}

export interface Question {
  /** The lines that `tree` adds to `from` are read. */
  from: string;
  tree: string;
  base: string;
  /** The project's folder in the repository. */
  prefix: string;
  leftOut: LeftOut[];
}

/** What the base's own files say about the places of these files. */
export async function baseReferences(git: Git, { base, prefix, leftOut }: Question): Promise<References[]> {
  const names = leftOut.map(({ path, files }) => posix.basename(path) + (files.includes(path) ? '' : '/'));
  const input = [...new Set(names)].map((name) => `${name.replaceAll('\n', '')}\n`).join('');
  const found =
    input &&
    (await git.ask(['grep', '-I', '-F', '-z', '--no-line-number', '--no-column', '--no-color', '-f', '-', base, '--'], {
      input,
    }));
  const lines = (found ? found.split('\n') : []).map((line) => line.slice(base.length + 1).split('\0'));
  return groupsOf(lines, ([path = '']) => path)
    .filter(([path]) => mayNeedFiles(path))
    .map(
      ([path, own]) =>
        new References(
          path,
          own.map(([, line = '']) => line),
          prefix,
        ),
    );
}

async function addedReferences(git: Git, { from, tree, prefix }: Question): Promise<References[]> {
  const linesOf = async (id: string): Promise<string[]> => {
    const text = await git.run(['cat-file', 'blob', id]);
    return text.includes('\0') ? [] : text.split('\n');
  };
  const references: References[] = [];
  for (const { path, mode, id, before, bytes, bytesBefore } of await changedFiles(git, from, tree)) {
    if (!mayNeedFiles(path) || bytes > MAX_READ_BYTES) continue;
    const old = new Set(bytesBefore > 0 && bytesBefore <= MAX_READ_BYTES ? await linesOf(before.id) : []);
    const added = (await linesOf(id)).filter((line) => !old.has(line));
    references.push(new References(path, mode === LINK ? added.map((target) => `./${target}`) : added, prefix));
  }
  return references;
}

/**
 * The left-out files that the change names. A project's build output is not among them: that is a file which the base
 * names too, or one with a source of the same name in a folder that the base names.
 */
export async function needsIn(git: Git, question: Question): Promise<Need[]> {
  const leftOut = question.leftOut
    .map((one) => ({ ...one, files: mayBeNeeded(one) }))
    .filter(({ files }) => files.length > 0);
  if (leftOut.length === 0) return [];
  const paths = await pathsIn(git, question.tree);
  const [inTree, delivered] = [new Set(paths), deliveredNames(paths)];
  const added = await addedReferences(git, question);
  const named = leftOut.flatMap((one) =>
    one.files.flatMap((file) => {
      const by = added.find((lines) => lines.nameFile(file, delivered) || lines.nameFolderOf(file, one.path));
      return by && !inTree.has(file) ? { by: by.file, file, leftOut: one } : [];
    }),
  );
  if (named.length === 0) return [];

  const known = await baseReferences(git, { ...question, leftOut: [...new Set(named.map((need) => need.leftOut))] });
  const isBuilt = ({ file, leftOut: { path } }: Need): boolean =>
    known.some((lines) => lines.nameFile(file, delivered) || (delivered.has(stemOf(file)) && lines.reachInto(path)));
  return named.filter((need) => !isBuilt(need));
}
