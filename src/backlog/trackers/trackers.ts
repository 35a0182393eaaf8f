import type { TrackerSettings } from '../../project/config/tracker.js';
import { commandTracker } from './command.js';
import { issueTracker } from './issues.js';
import { markdownTracker } from './markdown.js';
import type { Tracker, TrackerAccess } from './tracker.js';

type TrackerName = TrackerSettings['tracker'];

interface TrackerKind {
  open(access: TrackerAccess): Tracker | Promise<Tracker>;
  /** True if it is a server that has rate limits and must be asked which tickets were closed. */
  isPolled: boolean;
}

/** Every tracker, by its name in the config's `tracker` key. Receipts store these names. */
const TRACKERS: Record<TrackerName, TrackerKind> = {
  markdown: { open: markdownTracker, isPolled: false },
  command: { open: commandTracker, isPolled: false },
  github: { open: issueTracker, isPolled: true },
  gitea: { open: issueTracker, isPolled: true },
};

export const openTracker = async (access: TrackerAccess): Promise<Tracker> =>
  TRACKERS[access.settings.tracker].open(access);

/** `name` may come from a receipt that a newer version wrote, so an unknown one is allowed. */
export const isPolled = (name: TrackerName | undefined): boolean =>
  name !== undefined && name in TRACKERS && TRACKERS[name].isPolled;
