import { farRunToControl } from '../far/find.js';
import { type ControlOptions, answer, refuseCompleted, runToControl, stopNow } from '../runs/control.js';
import { describeRun } from '../runs/describe.js';
import { withLink } from '../runs/link.js';

export default async function cancel(id: string, options: ControlOptions & { force?: boolean }): Promise<void> {
  const far = await farRunToControl(id);
  if (far) return far.cancel(options);
  const run = await runToControl(id);
  refuseCompleted(run.state, 'cancel');
  await withLink(run.home, async (link) => {
    const state = await stopNow(link, run.state, { type: 'cancel' });
    answer(link, state, options, describeRun(state));
  });
}
