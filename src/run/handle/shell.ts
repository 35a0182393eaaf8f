import { realpathSync } from 'node:fs';
import { sep } from 'node:path';
import { UserError } from '../../platform/errors.js';
import { homeDir } from '../../platform/home.js';
import { isMarker } from '../../platform/jobs/job-processes.js';
import type { Env } from '../../platform/processes/variables.js';
import { storyIdOf } from '../../project/stories/file-names.js';

/** The environment that a run's jobs get: this shell's, less what an enclosing turn or job put there. */
export function shellEnv(): Env {
  const { STORYRUN_ID, STORYRUN_STAGE, STORYRUN_ATTEMPT, STORYRUN_OUTPUTS, ...env } = process.env;
  // Jobs that kept another job's marker would be ended with that job, and a schedule's command ends at once.
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isMarker(name))) as Env;
}

function isInHome(path: string): boolean {
  try {
    return realpathSync(path).startsWith(realpathSync(homeDir()) + sep);
  } catch {
    return false;
  }
}

/** An agent must not steer or resume its own run. One that tests storyrun itself, in another home, is not hindered. */
export function refuseOwnTurn(idOrPath: string): void {
  const { STORYRUN_ID, STORYRUN_OUTPUTS } = process.env;
  if (STORYRUN_ID !== storyIdOf(idOrPath) || !STORYRUN_OUTPUTS || !isInHome(STORYRUN_OUTPUTS)) return;
  throw new UserError(`This command is for the person, and it comes from inside a turn of ${STORYRUN_ID}.`, {
    next: 'To stop and ask for a person, write blocked.json in $STORYRUN_OUTPUTS and end the turn.',
  });
}
