// The remote of the person's repository. Commands only read from it.
import { posix, resolve } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { Git } from '../../platform/git/command.js';
import { prefixOf } from '../../platform/git/workspace/layout.js';
import { remoteFor } from '../../platform/git/repository/remotes.js';
import type { Project } from '../../platform/git/types.js';
import { oneLine } from '../../platform/text.js';
import { poolKey, repositoryOf, withoutPasswords } from '../names.js';

export interface Remote {
  name: string;
  repository: string;
  /** The project's key in the pool. */
  key: string;
}

/** Returns the remote named `origin`, or else the only remote. */
export async function remoteOf(project: Project): Promise<Remote | undefined> {
  const name = await remoteFor(project.top, 'HEAD');
  const url = name && (await Git.at(project.top).ask(['config', `remote.${name}.url`]));
  if (!name || !url) return undefined;
  const isRelative = !posix.isAbsolute(url) && !/^[^/]+:/.test(url);
  const repository = repositoryOf(isRelative ? resolve(project.top, url) : url);
  return { name, repository, key: poolKey(repository, prefixOf(project)) };
}

export async function requiredRemote(project: Project): Promise<Remote> {
  const remote = await remoteOf(project);
  if (remote) return remote;
  throw new UserError('The pool takes its stories from a remote, and this repository has none named origin.', {
    next: 'Add one with `git remote add origin URL`, and push.',
  });
}

/** Runs a git command against the remote, and returns its output. */
export async function askRemote(git: Git, { name }: Remote, args: string[], refs: string[] = []): Promise<string> {
  const { ok, stdout, stderr } = await git.attempt([...args, '--', name, ...refs]);
  if (ok) return stdout.toString();
  throw new UserError(`${name} cannot be read: ${oneLine(withoutPasswords(stderr), 400)}`, {
    next: 'Check the network and your access to it.',
  });
}

/** Maps each matching ref on the remote to the id that it points to. */
export async function refsOn(project: Project, remote: Remote, patterns: string[]): Promise<Map<string, string>> {
  const listed = await askRemote(Git.at(project.top), remote, ['ls-remote'], patterns);
  return new Map([...listed.matchAll(/^(\w+)\t(.+)$/gm)].map(([, id = '', ref = '']) => [ref, id]));
}

/** The remote's name, if it has the branch. */
export async function remoteWith(project: Project, branch: string): Promise<string | undefined> {
  const [remote, ref] = [await requiredRemote(project), `refs/heads/${branch}`];
  return (await refsOn(project, remote, [ref])).has(ref) ? remote.name : undefined;
}
