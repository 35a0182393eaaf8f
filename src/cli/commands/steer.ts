import { refuse } from '../../core/run/refusals.js';
import { holdOf } from '../../core/run/status.js';
import { farRunToControl } from '../far/find.js';
import { type ControlOptions, answer, checkedMessage, runToControl } from '../runs/control.js';
import { withLink } from '../runs/link.js';
import { send } from '../runs/requests.js';

export default async function steer(id: string, words: string[], options: ControlOptions): Promise<void> {
  const far = await farRunToControl(id);
  if (far) return far.steer(words, options);
  const { home, state: before } = await runToControl(id);
  const text = checkedMessage(words.join(' '));
  refuse(before, { type: 'steer' });
  await withLink(home, async (link) => {
    const state = await send(link, before, { type: 'steer', text });
    if (state.completed || state.steps.some(({ kind }) => kind === 'deliver')) {
      const next = `\`storyrun reopen ${state.id} --note TEXT\` puts it to work.`;
      return answer(link, state, options, `The message came too late: ${state.id} was being delivered. ${next}`);
    }
    const hold = holdOf(state);
    const fate = hold
      ? `${state.id} is ${hold.status}. Its next turn gets the message${hold.until || hold.status === 'queued' ? '' : `, after \`storyrun resume ${state.id}\``}.`
      : before.steps.some(({ kind }) => kind === 'turn')
        ? `The ${before.stage}'s turn is interrupted, and goes on with the message.`
        : `The next turn of ${state.id} gets the message.`;
    answer(link, state, options, fate);
  });
}
