import type { ControlOptions } from '../runs/control.js';
import { control } from '../runs/handle.js';

export default function cancel(id: string, options: ControlOptions & { force?: boolean }): Promise<void> {
  return control(id, { type: 'cancel' }, options, (run) => run.stop('cancel', options.force));
}
