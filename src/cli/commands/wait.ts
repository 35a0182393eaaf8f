import { say } from '../../platform/terminal/output.js';
import { remoteRunToControl } from '../../pool/client/find.js';
import { readStop } from '../../run/folder/stop-file.js';
import { follow, printOutcome } from '../../run/follow/follow.js';
import { refuseRecordOnly } from '../../run/handle/control.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { locateRun } from '../../run/handle/locate.js';
import { readLatest, waitForState } from '../../run/handle/requests.js';
import { statusOf } from '../../run/state/status.js';

export default async function wait(id: string, options: { wait: boolean; json?: boolean }): Promise<number> {
  const remote = await remoteRunToControl(id);
  if (remote) return remote.wait(options);
  const run = await locateRun(id);
  const output = { json: options.json, asList: false };
  return withLink(run.home, async (link) => {
    if (run.recordOnly && run.state.completed) return printOutcome(link, { states: [run.state], exitCode: 0 }, output);
    refuseRecordOnly(run);
    const state = await readLatest(run.state);
    const pending = await readStop(state.where.dir);
    const status = statusOf(state);
    if (pending || ['queued', 'running', 'paused'].includes(status)) {
      await link.syncRun(state);
      say(`Following ${state.id}, which is ${status}${state.stage ? ` at ${state.stage}` : ''}.`, 'bold');
    }
    if (pending) await waitForState(state, (now) => now.revision > state.revision);
    return printOutcome(link, await follow(link, [state], options), output);
  });
}
