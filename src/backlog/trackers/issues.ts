import type { Issue } from '../../forge/forge.js';
import { openRepository } from '../../forge/forges.js';
import { TrackerError } from '../../outbound/errors.js';
import { clip, oneLine, printable } from '../../platform/text.js';
import type { Brief } from '../brief.js';
import type { Ticket } from '../delivery.js';
import { briefText } from '../text.js';
import type { Tracker, TrackerAccess } from './tracker.js';

const OUR_LABEL = 'storyrun';
/** Allows for this machine's clock being ahead of the forge's. */
const CLOCK_SLACK_MS = 24 * 3600_000;

const labelsOf = ({ category, severity, confidence, effort, column }: Brief): string[] => [
  OUR_LABEL,
  ...Object.entries({ category, severity, confidence, effort, column }).flatMap(([name, value]) =>
    value ? clip(`${name}: ${value}`, 50) : [],
  ),
];

/** Reads the brief's key from an issue. Only the last marker counts, since an agent's text comes before ours. */
const keyIn = ({ body }: Issue): string | undefined =>
  [...body.matchAll(/<!-- storyrun-brief: ([a-z0-9-]+) -->/g)].at(-1)?.[1];

/** Whether storyrun gave the issue this label itself, in filing a brief. It did so under a person's token. */
export const isOwnLabel = (issue: Issue, label: string): boolean =>
  keyIn(issue) !== undefined &&
  new RegExp(`^(${OUR_LABEL}$|(category|severity|confidence|effort|column): )`, 'i').test(label);

/** A title cannot hide a mention in a code span, so an invisible character breaks the mention up. */
const titleOf = ({ title }: Brief): string =>
  oneLine(printable(title).replace(/@(?=\w)|#(?=\d)|\bGH-(?=\d)/gi, '$&\u200b'), 256);

/** Files each brief as an issue on the project's forge. */
export async function issueTracker({ settings, env, pace }: TrackerAccess): Promise<Tracker> {
  const { forge, issues } = await openRepository({ settings, env, pace });
  let listed: Promise<Issue[]> | undefined;
  const openIssues = (): Promise<Issue[]> => (listed ??= issues.listOpen(OUR_LABEL));

  function ticketOf({ address, url, labels }: Issue, wanted: string[]): Ticket {
    const halfway = !wanted.every((label) => labels.some((held) => held.toLowerCase() === label.toLowerCase()));
    return { tracker: settings.tracker, reference: url, address, ...(halfway && { halfway }) };
  }

  return {
    async find(brief, sent) {
      if (!sent) {
        // Another machine may have filed it. Its labels are then left alone, since the team may have changed them.
        const theirs = (await openIssues()).find((issue) => keyIn(issue) === brief.key);
        return theirs && ticketOf(theirs, []);
      }
      const askedAt = Date.now();
      const changed = await issues.listChangedSince(sent.at - CLOCK_SLACK_MS);
      const ours = changed.find((issue) => keyIn(issue) === brief.key);
      if (ours) return ticketOf(ours, labelsOf(brief));
      if (askedAt >= sent.at + settings.timeoutMs) return undefined;
      throw new TrackerError(`${forge} may still be working on the last request for this brief.`);
    },

    async create(brief) {
      const labels = labelsOf(brief);
      const body = `${briefText(brief)}\n\n<!-- storyrun-brief: ${brief.key} -->\n`;
      return ticketOf(await issues.create({ title: titleOf(brief), body, labels }), labels);
    },

    async finish(brief, { halfway, ...ticket }) {
      await issues.addLabels(ticket.address ?? '', labelsOf(brief));
      return ticket;
    },

    async close({ address }) {
      if (!address || !issues.canReach(address)) return false;
      const issue = await issues.get(address);
      if (typeof issue === 'object' && issue.closedAt === null) await issues.close(address);
      return issue !== undefined;
    },

    async closedAt({ address }, wasOpen) {
      if (!address || !issues.canReach(address)) return undefined;
      if ((await openIssues()).some((issue) => issue.address === address)) return null;
      if (!wasOpen) return undefined;
      const issue = await issues.get(address);
      return issue === 'deleted' ? 0 : issue?.closedAt;
    },
  };
}
