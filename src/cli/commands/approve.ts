import { refuse } from '../../core/run/refusals.js';
import { farRunToControl } from '../far/find.js';
import { type ControlOptions, answer, checkedMessage, runToControl } from '../runs/control.js';
import { withLink } from '../runs/link.js';
import { send } from '../runs/requests.js';
import { shellEnv } from '../runs/shell.js';

export default async function approve(id: string, options: ControlOptions & { changes?: string }): Promise<void> {
  const far = await farRunToControl(id);
  if (far) return far.approve(options);
  const { state, home } = await runToControl(id);
  const changes = options.changes === undefined ? undefined : checkedMessage(options.changes);
  refuse(state, { type: 'approve' });
  const done = changes ? `${state.id} has your changes` : `${state.id} is approved`;
  await withLink(home, async (link) =>
    answer(
      link,
      await send(link, state, { type: 'approve', changes }, shellEnv()),
      options,
      `${done}. \`storyrun wait ${state.id}\` follows it.`,
    ),
  );
}
