import type { Resumption } from '../../core/pool/letter.js';
import type { ControlOptions } from '../runs/control.js';
import { control } from '../runs/handle.js';

export default function resume(id: string, options: Resumption & ControlOptions): Promise<void> {
  return control(id, { ...options, type: 'resume' }, options, async (run) => {
    const outcome = (await run.resume(options)) ? 'resumed' : `already ${run.summary.status}`;
    return `${run.summary.id} is ${outcome}. \`storyrun wait ${run.name}\` follows it.`;
  });
}
