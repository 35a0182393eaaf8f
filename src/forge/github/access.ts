import { execa } from 'execa';
import { isLoopback } from '../../platform/network/proxy.js';
import type { Env } from '../../platform/processes/variables.js';
import { GITHUB_API } from '../../project/config/tracker.js';
import type { ForgeSettings, RemoteAddress } from '../forge.js';
import { readRemoteAddress } from '../remote-address.js';
import { checkedToken } from '../rest/api.js';
import { needsPerson } from '../rest/failures.js';

const hostOf = (apiUrl: string): string => new URL(apiUrl).hostname.replace(/^api\./, '');

export const isOnServer = ({ host }: RemoteAddress, apiUrl: string): boolean =>
  host.replace(/^ssh\./, '') === hostOf(apiUrl);

const PUBLIC_TOKENS = ['GH_TOKEN', 'GITHUB_TOKEN'];
const ENTERPRISE_TOKENS = ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'];

/**
 * Returns the variables that may hold the token for this host. A token for github.com must never go to another server.
 */
function tokenVariables(apiUrl: string, env: Env): string[] {
  const { hostname } = new URL(apiUrl);
  if (hostname === new URL(GITHUB_API).hostname) return PUBLIC_TOKENS;
  if (hostname.endsWith('.ghe.com') || isLoopback(hostname)) return [...ENTERPRISE_TOKENS, ...PUBLIC_TOKENS];
  // In a GitHub Actions job on this very server, the job's own token belongs to this server.
  return env.GITHUB_API_URL === apiUrl ? [...ENTERPRISE_TOKENS, ...PUBLIC_TOKENS] : ENTERPRISE_TOKENS;
}

/** Says what to do about a token that is missing or refused. */
export function tokenAdvice(apiUrl: string): string {
  const name = tokenVariables(apiUrl, {}).includes('GH_TOKEN') ? 'GH_TOKEN' : 'GH_ENTERPRISE_TOKEN';
  return `Set ${name} to a valid token, or run \`gh auth login --hostname ${hostOf(apiUrl)}\`.`;
}

/** Takes the token from the variables that GitHub's own CLI reads, or else from that CLI's login. */
export async function tokenFor({ apiUrl, timeoutMs }: ForgeSettings, env: Env): Promise<string | undefined> {
  const name = tokenVariables(apiUrl, env).find((candidate) => env[candidate]?.trim());
  const ask = async (): Promise<string | undefined> => {
    // Some versions of gh would answer with one of these variables, whatever the host.
    const { GH_TOKEN, GITHUB_TOKEN, ...rest } = env;
    const options = { env: rest, extendEnv: false, reject: false, stdin: 'ignore', timeout: timeoutMs } as const;
    const { failed, stdout } = await execa('gh', ['auth', 'token', '--hostname', hostOf(apiUrl)], options);
    return failed ? undefined : stdout;
  };
  return checkedToken(name ? env[name] : await ask(), name ?? "gh's login");
}

/**
 * Returns `owner/name`, from the config or else from a remote. The host is checked, so that a remote on another forge
 * is not taken for the repository of the same name on GitHub.
 */
export async function repositoryOf({ repository, root, apiUrl }: ForgeSettings, pushRemote?: string): Promise<string> {
  if (repository) return repository;
  const remote = await readRemoteAddress(root, pushRemote);
  if (remote && isOnServer(remote, apiUrl)) return remote.repository;
  throw needsPerson(
    `The remote origin is not on ${hostOf(apiUrl)}. For Gitea or Forgejo, set GITEA_TOKEN. Otherwise set forge.url or forge.repository in .harness/config.yaml.`,
  );
}
