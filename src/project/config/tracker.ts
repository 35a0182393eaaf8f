import type { Config } from './schema.js';

/** The settings that say where a project's backlog items (briefs) are filed. */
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
