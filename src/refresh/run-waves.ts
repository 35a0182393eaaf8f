// Refreshes stories in waves, each after those that it depends on. Local runs and the pool share this.
import { UserError, messageOf } from '../platform/errors.js';
import { print, say } from '../platform/terminal/output.js';
import type { Graph } from '../project/stories/graph.js';
import { EXIT_INTERRUPTED } from '../run/follow/endings.js';

/** The stories that were left alone, each with the sentence that says why. */
export class Skipped {
  readonly needless = new Map<string, string>();
  readonly waiting = new Map<string, string>();
  readonly refused = new Map<string, string>();

  refuse(id: string, why: string): void {
    this.refused.set(id, `${id} was not refreshed. ${why}`);
  }

  has(id: string): boolean {
    return this.needless.has(id) || this.waiting.has(id) || this.refused.has(id);
  }

  /** With --json the sentences go to stderr. `afterOthers` sets them off from the runs printed before. */
  print(json: boolean | undefined, afterOthers: boolean): void {
    const lines = [...this.needless.values(), ...this.waiting.values(), ...this.refused.values()];
    if (lines.length > 0) (json ? say : print)(`${afterOthers ? '\n' : ''}${lines.join('\n')}`);
  }
}

interface Refresher<Run> {
  /** Starts one story's refresh. Returns undefined if there is nothing to follow. */
  begin(id: string): Promise<Run | undefined>;
  /** Follows one wave, and returns its exit code. */
  follow(started: Run[]): Promise<number>;
  isUnfinished(id: string): boolean;
}

/** Returns whether Ctrl-C interrupted it. A refusal is thrown for a single story, and only noted for a list. */
export async function refreshWaves<Run>(
  { waves, needs, asList }: { waves: string[][]; needs: Graph; asList: boolean },
  skipped: Skipped,
  refresher: Refresher<Run>,
): Promise<boolean> {
  const isInTheWay = (id: string): boolean =>
    skipped.refused.has(id) || skipped.waiting.has(id) || refresher.isUnfinished(id);
  for (const [at, wave] of waves.entries()) {
    const started: Run[] = [];
    for (const id of wave) {
      const awaited = needs.get(id)?.find(isInTheWay);
      if (awaited) {
        skipped.waiting.set(id, `${id} was not refreshed: it waits for ${awaited}.`);
        continue;
      }
      try {
        const run = await refresher.begin(id);
        if (run) started.push(run);
      } catch (error) {
        if (!asList || !(error instanceof UserError)) throw error;
        skipped.refuse(id, messageOf(error));
      }
    }
    if (started.length === 0 || (await refresher.follow(started)) !== EXIT_INTERRUPTED) continue;
    const left = waves.slice(at + 1).flat();
    if (left.length > 0)
      say(`Not started: ${left.join(' ')}. Give the same command again to go on with the stack.`, 'yellow');
    return true;
  }
  return false;
}
