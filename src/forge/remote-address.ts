import { Git } from '../platform/git/command.js';
import type { RemoteAddress } from './forge.js';

/** Matches `https://host/owner/name`, `ssh://git@host:22/owner/name.git` and `git@host:owner/name.git`. */
const REMOTE_URL = /^(?:\w+:\/\/)?(?:[^@/]+@)?([^:/]+)(?::\d+(?=\/.+\/))?[:/]([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/;

/** Returns where `origin` fetches from, or with `pushRemote`, where that remote pushes to. */
export async function readRemoteAddress(root: string, pushRemote?: string): Promise<RemoteAddress | undefined> {
  const url = await Git.at(root).ask([
    'remote',
    'get-url',
    ...(pushRemote ? ['--push', '--', pushRemote] : ['origin']),
  ]);
  const [, host, repository] = REMOTE_URL.exec(url ?? '') ?? [];
  return host && repository ? { host, repository } : undefined;
}
