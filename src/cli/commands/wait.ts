import { statusOf } from '../../core/run/status.js';
import { farRunToControl } from '../far/find.js';
import { follow, printOutcome } from '../follow/follow.js';
import { say } from '../output.js';
import { refuseRecordOnly } from '../runs/control.js';
import { withLink } from '../runs/link.js';
import { locateRun } from '../runs/locate.js';
import { look, postStartIfMissing } from '../runs/requests.js';

export default async function wait(id: string, options: { wait: boolean; json?: boolean }): Promise<number> {
  const far = await farRunToControl(id);
  if (far) return far.wait(options);
  const run = await locateRun(id);
  const output = { json: options.json, asList: false };
  return withLink(run.home, async (link) => {
    if (run.recordOnly && run.state.completed) return printOutcome(link, { states: [run.state], exitCode: 0 }, output);
    refuseRecordOnly(run);
    await postStartIfMissing(run.state);
    const { state, pending } = await look(run.state);
    const status = statusOf(state);
    if (pending || ['queued', 'running', 'paused'].includes(status)) {
      await link.nudge(state);
      say(`Following ${state.id}, which is ${status}${state.stage ? ` at ${state.stage}` : ''}.`, 'bold');
    }
    return printOutcome(link, await follow(link, [state], options), output);
  });
}
