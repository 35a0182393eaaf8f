import { json } from 'node:stream/consumers';
import { UserError, messageOf } from '../platform/errors.js';
import { print } from '../platform/terminal/output.js';
import { admitRefresh } from '../refresh/admit.js';
import { withLink } from '../run/handle/engine-connection.js';
import { locateRun } from '../run/handle/locate.js';
import { reopenRun } from '../run/start/resume.js';
import type { Round } from '../run/state/records.js';
import { refuse } from '../run/transitions/refusals.js';

/** The body of `pr ID --round`, which round.ts runs. The round is on stdin, and a refusal goes to stdout. */
export async function takeRound(id: string): Promise<number> {
  try {
    const [round, run] = [(await json(process.stdin)) as Round, await locateRun(id)];
    refuse(run.state, { type: round.refresh ? 'refresh' : 'reopen', round });
    await withLink(run.home, async (link) => {
      if (!round.refresh) return reopenRun(link, run, { note: round.title }, round);
      const admission = await admitRefresh(run, round.refresh.baseRef, round);
      if ('reason' in admission) throw new UserError(admission.reason);
      return admission.begin(link);
    });
    return 0;
  } catch (error) {
    print(messageOf(error));
    return 1;
  }
}
