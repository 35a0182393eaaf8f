import { checkTurn } from '../../agents/outputs/check-turn.js';
import { UserError } from '../../platform/errors.js';
import { exists } from '../../platform/files/files.js';
import { print, printJson } from '../../platform/terminal/output.js';

export default async function check(options: { json?: boolean }): Promise<number> {
  const requiredFile = process.env.STORYRUN_DEBT;
  if (!requiredFile || !(await exists(requiredFile))) {
    throw new UserError("`storyrun check` is for an agent in mid-turn, and this shell is not a turn's.", {
      next: 'To check stories and the config, run `storyrun validate`.',
    });
  }
  const { outputs, problems, notes, answer } = await checkTurn(requiredFile, { withCommands: true });
  const ok = problems.length === 0;
  if (options.json) printJson({ ok, blocked: outputs.kind === 'blocked', problems, notes });
  else print(answer);
  return ok ? 0 : 1;
}
