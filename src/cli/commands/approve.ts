import { checkedMessage, type ControlOptions } from '../../run/handle/control.js';
import { control } from '../control.js';

export default async function approve(id: string, options: ControlOptions & { changes?: string }): Promise<void> {
  const changes = options.changes === undefined ? undefined : checkedMessage(options.changes);
  await control(id, { type: 'approve' }, options, async (run) => {
    await run.send({ type: 'approve', changes });
    return `${run.summary.id} ${changes ? 'has your changes' : 'is approved'}. \`storyrun wait ${run.name}\` follows it.`;
  });
}
