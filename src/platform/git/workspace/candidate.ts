// The commit that runs the repository's hooks. It is signed afterwards, so that a signer can never block or reject it.
import { join } from 'node:path';
import { writeText } from '../../files/files.js';
import { NO_MAINTENANCE, configFlags, withoutRepositoryVariables } from '../command.js';
import { encryptedFiles } from '../store/git-crypt.js';
import { signedCommit, signsCommits } from '../store/signing.js';
import { withPathsFrom } from '../store/trees.js';
import type { Workspace, WorkspaceOptions } from '../types.js';
import type { Checkout } from './checkout.js';
import { refOfClone } from './clone.js';
import { sanitizeGitDir } from './git-dir.js';
import { hooksFolder, userHooks } from './hooks.js';

const PARENT_REF = 'refs/storyrun/parent';

export async function stageCommit(
  clone: Checkout,
  { branch, env }: WorkspaceOptions,
  parent: string,
  message: string,
): ReturnType<Workspace['stageCommit']> {
  await clone.store.setRef(PARENT_REF, parent);
  await clone.setHead({ commit: parent, branch }, null);
  const file = join(clone.top, '.git', 'STORYRUN_MSG');
  await writeText(file, message.replaceAll('\0', ''));
  const flags = configFlags([...NO_MAINTENANCE, `core.hooksPath=${await hooksFolder(clone, { provide: true })}`]);
  return {
    argv: ['git', ...flags, 'commit', '--quiet', '--allow-empty', '--no-gpg-sign', '--cleanup=whitespace', '-F', file],
    cwd: clone.top,
    reads: await userHooks(clone),
    env: { ...withoutRepositoryVariables(env), ...(await clone.store.identity()), GIT_TERMINAL_PROMPT: '0' },
  };
}

export async function collectCommit(clone: Checkout, signingMs?: number): ReturnType<Workspace['collectCommit']> {
  const { store } = clone;
  const gitDir = join(clone.top, '.git');
  await sanitizeGitDir(gitDir);
  const made = await store.git.with({ GIT_DIR: gitDir }).run(['rev-parse', '--verify', 'HEAD']);
  const parent = (await store.refAt(PARENT_REF)) as string;
  if (made === parent) throw new Error('No commit has been made in the clean clone since the change was staged.');
  await store.git.copyCommit(gitDir, made);

  // A hook may have added a copied secret or a file that its git cannot encrypt, or made a second commit.
  const encrypted = new Set((await encryptedFiles(store, made)).map(({ path }) => path));
  const tree = await withPathsFrom(
    store,
    made,
    refOfClone(clone),
    (path) => clone.exclusions.matches(path) || encrypted.has(path),
  );
  const isAsMade = (await store.git.run(['rev-parse', `${made}^{tree}`, `${made}^@`])) === `${tree}\n${parent}`;
  const first = await store.git.run(['rev-list', '--first-parent', '--reverse', made, `^${parent}`]);
  const raw = await store.git.bytes(['cat-file', 'commit', first.split('\n')[0] || made]);
  const message = raw.subarray(raw.indexOf('\n\n') + 2);
  const identity = await store.identity();

  const signs = await signsCommits(store);
  const signed = signs ? await signedCommit(store, { tree, parent, message, identity }, signingMs) : undefined;
  const commit = signed ?? (isAsMade ? made : await store.commit(tree, parent, message.toString(), identity));
  await store.setRef(`refs/candidates/${commit}`, commit);
  return { commit, signing: signed ? 'signed' : signs ? 'failed' : 'off' };
}
