// The person's branches, tags and remote branches, as the trees show them. Checks and hooks ask for `origin/main`.
import { join } from 'node:path';
import { exists, readTextIfExists, writeText } from '../../files/files.js';
import type { Git } from '../command.js';
import { isWithin } from '../../files/names.js';
import type { StoreAccess } from './store-access.js';

type Refs = Map<string, string>;

const fileOf = (store: StoreAccess): string => join(store.dir, 'source-refs');
const parse = (text = ''): Refs =>
  new Map([...text.matchAll(/^([0-9a-f]{40,64}) (refs\/\S+)$/gm)].map(([, id = '', name = '']) => [name, id]));
const format = (refs: [string, string][]): string => refs.map(([name, id]) => `${id} ${name}\n`).join('');

export async function missingAmong(git: Git, ids: string[]): Promise<Set<string>> {
  const answers = await git.run(['cat-file', '--batch-check'], { input: ids.map((id) => `${id}\n`).join('') });
  return new Set(answers.match(/^\w+(?= missing$)/gm));
}

/** Notes where the person's refs are now, and copies the commits that the store lacks. */
export async function copyRefs(store: StoreAccess): Promise<void> {
  const { source } = store;
  const list = ['for-each-ref', '--format=%(objectname) %(refname)', 'refs/heads', 'refs/tags', 'refs/remotes'];
  const refs = [...parse(await source.run(list))];
  // The clone of a pool's worker has its remote's branches as its own.
  if (!refs.some(([name]) => name.startsWith('refs/remotes/')) && (await isMirror(source))) {
    const heads = refs.filter(([name]) => name.startsWith('refs/heads/'));
    refs.push(...heads.map(([name, id]): [string, string] => [name.replace('heads', 'remotes/origin'), id]));
  }
  let missing = await missingAmong(
    store.git,
    refs.map(([, id]) => id),
  );
  if (missing.size > 0) {
    // A partial clone may be unable to give them, and then those refs are left out.
    await store.copyCommits([...missing]).catch(() => {});
    missing = await missingAmong(store.git, [...missing]);
  }
  await writeText(fileOf(store), format(refs.filter(([, id]) => !missing.has(id))), { fsync: false });
}

async function isMirror(git: Git): Promise<boolean> {
  const keys = await git.ask(['config', '--name-only', '--get-regexp', '^remote\\.origin\\.(url|fetch)$']);
  return keys === 'remote.origin.url';
}

export const hasCopiedRefs = (store: StoreAccess): Promise<boolean> => exists(fileOf(store));

/** The text of a tree's `packed-refs`: the person's refs over those that it had, and none in the way of `own`. */
export async function packedRefsFor(store: StoreAccess, had: string | undefined, own: string): Promise<string> {
  const refs = new Map([...parse(had), ...parse(await readTextIfExists(fileOf(store)))]);
  return format([...refs].filter(([name]) => !isWithin(name, own) && !isWithin(own, name)));
}

/** Whether a remote's branch or a tag holds `commit`, so that other people can get it. */
export async function isPublished(git: Git, commit: string): Promise<boolean> {
  return Boolean(await git.ask(['for-each-ref', '--count=1', `--contains=${commit}`, 'refs/remotes', 'refs/tags']));
}
