import { needsPerson, repositoryOf, tokenAdvice, tokenFor } from '../../forge/github/access.js';
import { Api, USUAL_PACE, type Pace } from '../../forge/github/api.js';
import { issueIn, type Issue } from '../../forge/github/read-issue.js';
import { TrackerError } from '../../outbound/errors.js';
import type { Env } from '../../platform/processes/variables.js';
import { clip, formatInstant, oneLine, printable } from '../../platform/text.js';
import type { TrackerSettings } from '../../project/config/tracker.js';
import type { Brief } from '../brief.js';
import type { Ticket } from '../delivery.js';
import { briefText } from '../text.js';
import type { Tracker } from './tracker.js';

const OUR_LABEL = 'storyrun';
/** Allows for this machine's clock being ahead of GitHub's. */
const CLOCK_SLACK_MS = 24 * 3600_000;

const labelsOf = ({ category, severity, confidence, effort, column }: Brief): string[] => [
  OUR_LABEL,
  ...Object.entries({ category, severity, confidence, effort, column }).flatMap(([name, value]) =>
    value ? clip(`${name}: ${value}`, 50) : [],
  ),
];

/** The last mark counts, since an agent's text comes before ours. */
const keyIn = ({ body }: Issue): string | undefined =>
  [...(body ?? '').matchAll(/<!-- storyrun-brief: ([a-z0-9-]+) -->/g)].at(-1)?.[1];

/** A title has no code spans to hold a mention in, so an invisible character splits it. */
const titleOf = ({ title }: Brief): string =>
  oneLine(printable(title).replace(/@(?=\w)|#(?=\d)|\bGH-(?=\d)/gi, '$&\u200b'), 256);

function ticketOf({ url, html_url, labels }: Issue, wanted: string[]): Ticket {
  const halfway = !wanted.every((label) => labels.some((held) => held.toLowerCase() === label.toLowerCase()));
  return { tracker: 'github', reference: html_url, address: url, ...(halfway && { halfway }) };
}

/** It lists issues and never uses GitHub's search, whose index can lack an issue that was just made. */
export async function githubTracker(settings: TrackerSettings, env: Env, pace: Pace = USUAL_PACE): Promise<Tracker> {
  const token = await tokenFor(settings, env);
  if (!token) throw needsPerson(`There is no GitHub token. ${tokenAdvice(settings.apiUrl)}`);
  const api = new Api(settings, token, env, pace);
  const issues = `${settings.apiUrl}/repos/${await repositoryOf(settings)}/issues`;
  const list = async (query: string): Promise<Issue[]> =>
    (await api.list(`${issues}?${query}&per_page=100`)).map(issueIn).filter(({ pull_request }) => !pull_request);
  let listed: Promise<Issue[]> | undefined;
  const open = (): Promise<Issue[]> => (listed ??= list(`state=open&labels=${OUR_LABEL}`));

  return {
    async find(brief, sent) {
      if (!sent) {
        // Another machine filed it. Its labels are the team's by now.
        const theirs = (await open()).find((issue) => keyIn(issue) === brief.key);
        return theirs && ticketOf(theirs, []);
      }
      const askedAt = Date.now();
      const since = formatInstant(sent.at - CLOCK_SLACK_MS);
      const ours = (await list(`state=all&since=${since}`)).find((issue) => keyIn(issue) === brief.key);
      if (ours) return ticketOf(ours, labelsOf(brief));
      if (askedAt >= sent.at + settings.timeoutMs) return undefined;
      throw new TrackerError('GitHub may still be working on the last request for this brief.');
    },

    async create(brief) {
      const labels = labelsOf(brief);
      const body = `${briefText(brief)}\n\n<!-- storyrun-brief: ${brief.key} -->\n`;
      // Without push access, GitHub makes the issue and silently drops its labels.
      return ticketOf(issueIn((await api.post(issues, { title: titleOf(brief), body, labels })).data), labels);
    },

    async finish(brief, { halfway, ...ticket }) {
      await api.post(`${ticket.address}/labels`, { labels: labelsOf(brief) });
      return ticket;
    },

    async closedAt({ address }, wasOpen) {
      if (!address?.startsWith(`${settings.apiUrl}/`)) return undefined;
      if ((await open()).some(({ url }) => url === address)) return null;
      if (!wasOpen) return undefined;
      // 410 is a deleted issue. 404 may only mean that this token cannot see it.
      const { status, data } = await api.get(address, 404, 410);
      if (status >= 400) return status === 410 ? 0 : undefined;
      const { state, closed_at } = issueIn(data);
      return state === 'open' ? null : Date.parse(closed_at ?? '') || 0;
    },
  };
}
