import type { ForgeKind } from './forge.js';
import type { Config } from './schema.js';

/** The settings that say which forge a project is on, and where its backlog items (briefs) are filed. */
export interface TrackerSettings {
  tracker: NonNullable<Config['tracker']>;
  root: string;
  command: string | undefined;
  /** Without it, the remote decides. */
  kind?: ForgeKind;
  /** The forge's home page. */
  url?: string;
  repository: string | undefined;
  /** Of GitHub's API. */
  apiUrl: string;
  timeoutMs: number;
  retryMs: number;
  maxEntries: number;
}

export const GITHUB_API = 'https://api.github.com';

const withoutEndSlash = (url: string | undefined): string | undefined => url?.replace(/\/+$/, '');
const isGitHubCloud = (url: string): boolean => /(^github|\.ghe)\.com$/.test(new URL(url).hostname);

function kindOf({ forge, github, tracker }: Config): ForgeKind | undefined {
  if (forge?.kind) return forge.kind;
  if (tracker === 'gitea') return tracker;
  if (github?.repository || github?.api_url || tracker === 'github') return 'github';
  return forge?.url ? (isGitHubCloud(forge.url) ? 'github' : 'gitea') : undefined;
}

function gitHubApiAt(url: string | undefined): string {
  if (!url) return GITHUB_API;
  return isGitHubCloud(url) ? `https://api.${new URL(url).hostname}` : `${url}/api/v3`;
}

export const trackerSettings = (config: Config, root: string): TrackerSettings => ({
  tracker: config.tracker ?? (config.sync_command ? 'command' : 'markdown'),
  root,
  command: config.sync_command,
  kind: kindOf(config),
  url: withoutEndSlash(config.forge?.url),
  repository: config.forge?.repository ?? config.github?.repository,
  apiUrl: withoutEndSlash(config.github?.api_url) ?? gitHubApiAt(withoutEndSlash(config.forge?.url)),
  timeoutMs: config.sync_timeout_seconds * 1000,
  retryMs: config.sync_retry_seconds * 1000,
  maxEntries: config.sweep_max_entries,
});
