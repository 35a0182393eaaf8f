import type { ControlOptions } from '../../run/handle/control.js';
import { control } from '../control.js';

export default function cancel(id: string, options: ControlOptions & { force?: boolean }): Promise<void> {
  return control(id, { type: 'cancel' }, options, (run) => run.stop('cancel', options.force));
}
