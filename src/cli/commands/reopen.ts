import { checkedMessage, type ControlOptions } from '../../run/handle/control.js';
import { control } from '../control.js';

export default async function reopen(id: string, options: ControlOptions & { note: string }): Promise<void> {
  const note = checkedMessage(options.note);
  await control(id, { type: 'reopen' }, options, async (run) => {
    await run.reopen(note);
    return `${run.summary.id} is reopened. \`storyrun wait ${run.name}\` follows it.`;
  });
}
