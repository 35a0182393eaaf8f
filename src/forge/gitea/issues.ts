import { TrackerError } from '../../outbound/errors.js';
import type { Issues } from '../forge.js';
import type { Api } from '../rest/api.js';
import { addressOf, commonIssues, isSameLabel, parseIssue } from '../rest/issues.js';

interface Label {
  id: number;
  name: string;
}

interface TimelineEntry {
  type: string;
  /** For a label: "1" if it was added. */
  body: string;
  user: { login: string } | null;
  created_at: string;
  label: Label | null;
}

/** Gitea silently drops a label that does not exist, so those that are missing are made. */
async function labelIds(api: Api, names: string[]): Promise<number[]> {
  const url = `${api.repositoryUrl}/labels`;
  const known = await api.list<Label>(url);
  const ids = [];
  for (const name of names) {
    const label = known.find((one) => isSameLabel(name, one.name));
    ids.push((label ?? ((await api.post(url, { name, color: '#ededed' })).data as Label)).id);
  }
  return ids;
}

export const issuesOf = (api: Api): Issues => ({
  ...commonIssues(api, '&type=issues'),
  async create({ labels, ...values }) {
    const ids = await labelIds(api, labels).catch((error: unknown) => {
      if (error instanceof TrackerError && error.stuck) return [];
      throw error;
    });
    return parseIssue(api, (await api.post(`${api.repositoryUrl}/issues`, { ...values, labels: ids })).data);
  },
  async addLabels(issue, names) {
    const url = `${addressOf(api, issue)}/labels`;
    // A label of the organisation's is found only by its name.
    const held = (await api.post(url, { labels: names })).data as Label[];
    const missing = names.filter((name) => !held.some((one) => isSameLabel(name, one.name)));
    if (missing.length > 0) await api.post(url, { labels: await labelIds(api, missing) });
  },
  async labelling(number, label) {
    const timeline = await api.list<TimelineEntry>(`${addressOf(api, number)}/timeline`);
    const last = timeline.findLast((one) => one.type === 'label' && one.body && isSameLabel(label, one.label?.name));
    if (!last) return undefined;
    // Gitea's API does not say when the text was edited, only when anything about the issue last changed.
    const { updated_at } = (await api.get(addressOf(api, number))).data as { updated_at: string };
    const at = Date.parse(last.created_at);
    return { by: last.user?.login, at, mayBeEditedSince: Date.parse(updated_at) > at };
  },
});
