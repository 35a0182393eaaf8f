import { execa } from 'execa';
import { TrackerError } from '../../outbound/errors.js';
import { Git } from '../../platform/git/command.js';
import { isLoopback } from '../../platform/network/proxy.js';
import type { Env } from '../../platform/processes/variables.js';
import { GITHUB_API, type TrackerSettings } from '../../project/config/tracker.js';

export const needsPerson = (message: string): TrackerError => new TrackerError(message, { stuck: true, general: true });

const hostOf = (apiUrl: string): string => new URL(apiUrl).hostname.replace(/^api\./, '');

const PUBLIC_TOKENS = ['GH_TOKEN', 'GITHUB_TOKEN'];
const ENTERPRISE_TOKENS = ['GH_ENTERPRISE_TOKEN', 'GITHUB_ENTERPRISE_TOKEN'];

/** The variables that may hold the token for this host. One that is meant for github.com goes to nobody else's server. */
function tokenVariables(apiUrl: string, env: Env): string[] {
  const { hostname } = new URL(apiUrl);
  if (hostname === new URL(GITHUB_API).hostname) return PUBLIC_TOKENS;
  if (hostname.endsWith('.ghe.com') || isLoopback(hostname)) return [...ENTERPRISE_TOKENS, ...PUBLIC_TOKENS];
  // In a job of GitHub Actions on that very server, the job's token is that server's.
  return env.GITHUB_API_URL === apiUrl ? [...ENTERPRISE_TOKENS, ...PUBLIC_TOKENS] : ENTERPRISE_TOKENS;
}

/** What to do about a token that is missing or refused. */
export function tokenAdvice(apiUrl: string): string {
  const name = tokenVariables(apiUrl, {}).includes('GH_TOKEN') ? 'GH_TOKEN' : 'GH_ENTERPRISE_TOKEN';
  return `Set ${name} to a valid token, or run \`gh auth login --hostname ${hostOf(apiUrl)}\`.`;
}

/** From the variables that GitHub's own CLI reads, or else from its login. */
export async function tokenFor({ apiUrl, timeoutMs }: TrackerSettings, env: Env): Promise<string | undefined> {
  const name = tokenVariables(apiUrl, env).find((candidate) => env[candidate]?.trim());
  const ask = async (): Promise<string | undefined> => {
    // Some versions of gh would answer with one of these for any host.
    const { GH_TOKEN, GITHUB_TOKEN, ...rest } = env;
    const options = { env: rest, extendEnv: false, reject: false, stdin: 'ignore', timeout: timeoutMs } as const;
    const { failed, stdout } = await execa('gh', ['auth', 'token', '--hostname', hostOf(apiUrl)], options);
    return failed ? undefined : stdout;
  };
  const token = (name ? env[name] : await ask())?.trim();
  // The error for a bad header would quote it.
  if (token && !/^[!-~]+$/.test(token)) throw needsPerson(`${name ?? "gh's login"} does not hold a token.`);
  return token || undefined;
}

/** A remote on another forge must not be taken for the repository of the same name on this one. */
export async function repositoryOf({ repository, root, apiUrl }: TrackerSettings, pushedTo?: string): Promise<string> {
  if (repository) return repository;
  const remote =
    (await Git.at(root).ask(['remote', 'get-url', ...(pushedTo ? ['--push', '--', pushedTo] : ['origin'])])) ?? '';
  const [, host, name] =
    /^(?:\w+:\/\/)?(?:[^@/]+@)?([^:/]+)(?::\d+(?=\/.+\/))?[:/]([\w-]+\/[\w.-]+?)(?:\.git)?\/?$/.exec(remote) ?? [];
  if (name && host?.replace(/^ssh\./, '') === hostOf(apiUrl)) return name;
  throw needsPerson(`The remote origin is not on ${hostOf(apiUrl)}. Set github.repository in .harness/config.yaml.`);
}
