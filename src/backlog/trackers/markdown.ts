import { join } from 'node:path';
import { TrackerError } from '../../outbound/errors.js';
import { exists, writeText } from '../../platform/files/files.js';
import { backlogText, stateOfFile } from '../outbox/backlog-file.js';
import type { Tracker, TrackerAccess } from './tracker.js';

const BACKLOG_DIR = '.harness/backlog';

/** Writes a file for each brief. It never overwrites one, so a repeated write changes nothing. */
export function markdownTracker({ settings: { root } }: TrackerAccess): Tracker {
  return {
    find: async () => undefined,
    async create(brief) {
      if (!(await exists(join(root, '.harness'))))
        throw new TrackerError(`${root} has no .harness folder any more.`, { stuck: true, general: true });
      const ignore = join(root, BACKLOG_DIR, '.gitignore');
      if (!(await exists(ignore))) await writeText(ignore, '*\n');
      // Another home may have filed this key, and the person may have closed that file since.
      for (let nth = 1; ; nth++) {
        const reference = join(BACKLOG_DIR, `${brief.key}${nth === 1 ? '' : `.${nth}`}.md`);
        const address = join(root, reference);
        const state = await stateOfFile(address);
        if (state === 'gone') await writeText(address, backlogText(brief));
        if (state !== 'closed') return { tracker: 'markdown', reference, address };
      }
    },
  };
}
