import { Git } from '../platform/git/command.js';
import type { RemoteAddress } from './forge.js';

/** Matches `https://user@host:3000/git/owner/name.git`. */
const HTTP_URL = /^(https?:\/\/)(?:[^/]+@)?([^:/]+)((?::\d+)?(?:\/[^/]+)*?)\/([\w.-]+\/[\w.-]+?)(?:\.git)?\/?$/;
/** Matches `ssh://git@host:22/owner/name.git` and `git@host:owner/name.git`. */
const SSH_URL = /^(?:\w+:\/\/)?(?:[^@/]+@)?([^:/]+)(?::\d+(?=\/.+\/))?[:/](\w[\w.-]*\/[\w.-]+?)(?:\.git)?\/?$/;

export function parseRemoteAddress(url: string): RemoteAddress | undefined {
  const [, scheme, server, rest, name] = HTTP_URL.exec(url) ?? [];
  if (server && name) return { host: server, url: `${scheme}${server}${rest}`, repository: name };
  const [, host, repository] = SSH_URL.exec(url) ?? [];
  return host && repository ? { host, url: `https://${host}`, repository } : undefined;
}

/** Returns where `origin` fetches from, or with `pushRemote`, where that remote pushes to. */
export async function readRemoteAddress(root: string, pushRemote?: string): Promise<RemoteAddress | undefined> {
  const remote = pushRemote ? ['--push', '--', pushRemote] : ['origin'];
  return parseRemoteAddress((await Git.at(root).ask(['remote', 'get-url', ...remote])) ?? '');
}
