import { plural } from '../../platform/text.js';
import type { Sample } from './sample.js';

const DAY_MS = 86_400_000;

/** Goes by the time at which the run completed, since a file's own dates change with each clone. */
export const hasExpired = ({ endedAt }: Sample, days: number | undefined, now: number): boolean =>
  days !== undefined && endedAt < now - days * DAY_MS;

export const pruneIsDue = (expired: number, days: number): string =>
  `\`storyrun prune\` is due: the history holds ${plural(expired, 'report')} older than ${plural(days, 'day')}.`;
