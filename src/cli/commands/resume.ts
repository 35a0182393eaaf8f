import { refuse } from '../../core/run/refusals.js';
import { farRunToControl } from '../far/find.js';
import { type ControlOptions, answer, runToControl } from '../runs/control.js';
import { withLink } from '../runs/link.js';
import { handOver } from '../runs/requests.js';
import { type ResumeOptions, admitResume } from '../runs/resume.js';

export default async function resume(id: string, options: ResumeOptions & ControlOptions): Promise<void> {
  const far = await farRunToControl(id);
  if (far) return far.resume(options);
  const run = await runToControl(id);
  const { state } = run;
  refuse(state, { ...options, type: 'resume' });
  const following = `\`storyrun wait ${state.id}\` follows it.`;
  const admission = state.hold ? await admitResume(run, options) : undefined;
  await withLink(run.home, async (link) => {
    if (admission) return answer(link, await admission.begin(link), options, `${state.id} is resumed. ${following}`);
    // The engine may be down, as after a reboot.
    return answer(link, await handOver(link, state), options, `${state.id} is already running. ${following}`);
  });
}
