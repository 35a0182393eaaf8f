// What GitHub's and Gitea's commit statuses have in common.
import type { Check, Checks } from '../forge.js';
import type { Api } from './api.js';

interface RawStatus {
  context: string;
  /** Gitea calls it `status`. */
  state?: string;
  status?: string;
  description: string | null;
  target_url: string | null;
  updated_at: string;
}

const STATES: Record<string, Check['state']> = { pending: 'pending', failure: 'failed', error: 'failed' };

export const commitStatuses = (api: Api): Omit<Checks, 'of'> => ({
  statusesOf: async (commit) =>
    (await api.list<RawStatus>(`${api.repositoryUrl}/commits/${commit}/status`, 'statuses')).map((raw) => ({
      name: raw.context,
      state: STATES[raw.state ?? raw.status ?? ''] ?? 'passed',
      description: raw.description ?? '',
      url: raw.target_url ?? '',
      at: Date.parse(raw.updated_at),
    })),
  async pass(commit, { name, description, url }) {
    const status = { state: 'success', context: name, description, target_url: url };
    await api.post(`${api.repositoryUrl}/statuses/${commit}`, status);
  },
});
