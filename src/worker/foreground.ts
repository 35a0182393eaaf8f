import { stopProcess } from '../engine/background.js';
import { claim, holderOf } from '../engine/claims.js';
import type { Progress } from '../engine/progress.js';
import { anyPartRuns } from '../engine/settings.js';
import { applySettings, whileChanging } from '../engine/start.js';
import { stopParts } from '../engine/stop.js';
import { UserError } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { runWorker } from './worker.js';

/**
 * Makes this process the home's worker until it is told to stop. An engine that was running gets its background worker
 * back; one that was not is stopped. The claims last until the process ends, so the caller must exit.
 */
export async function workInForeground(home: Home, progress: Progress): Promise<void> {
  const wasDown = await whileChanging(home, progress, async () => {
    if (!claim(home, 'foreground')) {
      throw new UserError(
        `This home has a worker in the foreground already (pid ${holderOf(home, 'foreground')?.pid}).`,
        {
          next: 'Stop that one first, or set STORYRUN_HOME to another folder.',
        },
      );
    }
    const down = !anyPartRuns(home);
    await applySettings(home, process.env, progress);
    while (!claim(home, 'worker')) await stopProcess(holderOf(home, 'worker'));
    return down;
  });
  try {
    await runWorker(home, () => progress.say('Press Ctrl-C to stop. Running jobs go on without a worker.'));
  } finally {
    // If another command has the claim, it is `down` waiting for this process, or it needs the engine.
    if (wasDown && claim(home, 'changes')) await stopParts(home);
  }
}
