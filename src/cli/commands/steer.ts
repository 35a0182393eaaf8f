import { checkedMessage, type ControlOptions } from '../../run/handle/control.js';
import { control } from '../control.js';

export default async function steer(name: string, words: string[], options: ControlOptions): Promise<void> {
  const text = checkedMessage(words.join(' '));
  await control(name, { type: 'steer' }, options, async (run) => {
    const before = run.summary;
    await run.send({ type: 'steer', text });
    const { id, status, steps, resumes_at } = run.summary;
    if (status === 'completed' || steps.includes('deliver'))
      return `The message came too late: ${id} was being delivered. \`storyrun reopen ${run.name} --note TEXT\` puts it to work.`;
    if (status !== 'running') {
      const when = resumes_at || status === 'queued' ? '' : `, after \`storyrun resume ${run.name}\``;
      return `${id} is ${status}. Its next turn gets the message${when}.`;
    }
    return before.steps.includes('turn')
      ? `The ${before.stage}'s turn is interrupted, and goes on with the message.`
      : `The next turn of ${id} gets the message.`;
  });
}
