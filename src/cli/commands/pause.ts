import type { ControlOptions } from '../../run/handle/control.js';
import { control } from '../control.js';

export default function pause(id: string, options: ControlOptions & { now?: boolean }): Promise<void> {
  return control(id, { type: 'pause' }, options, async (run) => {
    if (!['running', 'queued', 'paused'].includes(run.summary.status)) return undefined;
    await run.stop(options.now ? 'pause-now' : 'pause');
    if (options.now || run.summary.steps.length === 0) return undefined;
    return `${run.summary.id} pauses when its running step ends. \`storyrun pause ${run.name} --now\` interrupts that step.`;
  });
}
