import { UserError } from '../../core/errors.js';
import { statusOf } from '../../core/run/status.js';
import { farRunToControl } from '../far/find.js';
import { type ControlOptions, answer, checkedMessage, runToControl } from '../runs/control.js';
import { withLink } from '../runs/link.js';
import { handOver, post } from '../runs/requests.js';
import { shellEnv } from '../runs/shell.js';

export default async function approve(id: string, options: ControlOptions & { changes?: string }): Promise<void> {
  const far = await farRunToControl(id);
  if (far) return far.approve(options);
  const { state, home } = await runToControl(id);
  const changes = options.changes === undefined ? undefined : checkedMessage(options.changes);
  if (statusOf(state) !== 'waiting') {
    throw new UserError(`${state.id} is ${statusOf(state)}, and waits for no approval.`, {
      next: `\`storyrun status ${state.id}\` says where it stands.`,
    });
  }
  await post(state, { type: 'approve', changes }, shellEnv());
  const done = changes ? `${state.id} has your changes` : `${state.id} is approved`;
  await withLink(home, async (link) =>
    answer(link, await handOver(link, state), options, `${done}. \`storyrun wait ${state.id}\` follows it.`),
  );
}
