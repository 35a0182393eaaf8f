import type { ControlOptions } from '../../run/handle/control.js';
import type { Resumption } from '../../run/handle/remote-requests.js';
import { control } from '../control.js';

export default function resume(id: string, options: Resumption & ControlOptions): Promise<void> {
  return control(id, { ...options, type: 'resume' }, options, async (run) => {
    const outcome = (await run.resume(options)) ? 'resumed' : `already ${run.summary.status}`;
    return `${run.summary.id} is ${outcome}. \`storyrun wait ${run.name}\` follows it.`;
  });
}
