import { refuse } from '../../core/run/refusals.js';
import { farRunToControl } from '../far/find.js';
import { type ControlOptions, answer, runToControl, stopNow } from '../runs/control.js';
import { describeRun } from '../runs/describe.js';
import { withLink } from '../runs/link.js';

export default async function cancel(id: string, options: ControlOptions & { force?: boolean }): Promise<void> {
  const far = await farRunToControl(id);
  if (far) return far.cancel(options);
  const run = await runToControl(id);
  refuse(run.state, { type: 'cancel' });
  await withLink(run.home, async (link) => {
    const state = await stopNow(link, run.state, 'cancel');
    answer(link, state, options, describeRun(state));
  });
}
