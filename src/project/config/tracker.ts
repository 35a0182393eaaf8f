import type { Config } from './schema.js';

/** The part of a project's config that says where its briefs go. */
export interface TrackerSettings {
  tracker: NonNullable<Config['tracker']>;
  root: string;
  command: string | undefined;
  repository: string | undefined;
  apiUrl: string;
  timeoutMs: number;
  retryMs: number;
  maxEntries: number;
}

export const GITHUB_API = 'https://api.github.com';

export const trackerSettings = (config: Config, root: string): TrackerSettings => ({
  tracker: config.tracker ?? (config.sync_command ? 'command' : 'markdown'),
  root,
  command: config.sync_command,
  repository: config.github?.repository,
  apiUrl: (config.github?.api_url ?? GITHUB_API).replace(/\/+$/, ''),
  timeoutMs: config.sync_timeout_seconds * 1000,
  retryMs: config.sync_retry_seconds * 1000,
  maxEntries: config.sweep_max_entries,
});
