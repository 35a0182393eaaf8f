import { UserError } from '../../core/errors.js';
import { describeReverted } from '../../core/refresh/stale.js';
import { refuse } from '../../core/run/refusals.js';
import { isCheckedOut } from '../../host/git/repository.js';
import { standingOfRun } from '../../host/runs/standings.js';
import { savePlan } from '../../host/runs/store.js';
import { say } from '../output.js';
import { type ControlOptions, answer, checkedMessage, runToControl } from '../runs/control.js';
import { withLink } from '../runs/link.js';
import { send } from '../runs/requests.js';
import { refuseNewerBase } from '../runs/refusals.js';
import { refreeze, sayWhatIsTakenUp } from '../runs/resume.js';
import { shellEnv } from '../runs/shell.js';

export default async function reopen(idOrPath: string, options: ControlOptions & { note: string }): Promise<void> {
  const run = await runToControl(idOrPath);
  const note = checkedMessage(options.note);
  const { id, branch, baseRef, where } = run.state;
  refuse(run.state, { type: 'reopen' });
  const standing = await standingOfRun(run.state);
  if (standing === 'reverted') throw new UserError(describeReverted(id));
  // Its work would be proven on a base that is gone, and would conflict with its own squash.
  if (standing === 'merged') {
    throw new UserError(`${id} is merged into ${baseRef}, so it cannot be reopened.`, {
      next: 'Give further work a story with a new id, or use `storyrun run -m TEXT` for a small change.',
    });
  }
  await refuseNewerBase(run.state);
  const refrozen = await refreeze(run);
  await withLink(run.home, async (link) => {
    await link.start();
    say(`Reopening ${id}`, 'bold');
    sayWhatIsTakenUp(link, run.state, refrozen);
    if (await isCheckedOut(run.project.top, branch)) {
      say(`${branch} is checked out. Switch away before the work is done, or it cannot be delivered.`, 'yellow');
    }
    const plan = await savePlan(where.dir, refrozen.plan);
    const state = await send(link, run.state, { type: 'reopen', plan, note }, shellEnv());
    answer(link, state, options, `${id} is reopened. \`storyrun wait ${id}\` follows it.`);
  });
}
