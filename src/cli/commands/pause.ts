import { refuse } from '../../core/run/refusals.js';
import { holdOf } from '../../core/run/status.js';
import { farRunToControl } from '../far/find.js';
import { type ControlOptions, answer, runToControl, stopNow } from '../runs/control.js';
import { describeRun } from '../runs/describe.js';
import { withLink } from '../runs/link.js';
import { send } from '../runs/requests.js';

export default async function pause(id: string, options: ControlOptions & { now?: boolean }): Promise<void> {
  const far = await farRunToControl(id);
  if (far) return far.pause(options);
  const { home, state: before } = await runToControl(id);
  refuse(before, { type: 'pause' });
  await withLink(home, async (link) => {
    const stopped = holdOf(before);
    if (stopped && stopped.status !== 'paused' && stopped.status !== 'queued')
      return answer(link, before, options, describeRun(before));
    const state = await (options.now
      ? stopNow(link, before, 'pause-now')
      : send(link, before, { type: 'pause', now: false }));
    const soon = `${state.id} pauses when its running step ends. \`storyrun pause ${state.id} --now\` interrupts that step.`;
    return answer(link, state, options, options.now || state.steps.length === 0 ? describeRun(state) : soon);
  });
}
