import { setTimeout as sleep } from 'node:timers/promises';

/** Polls `condition`; false when time ran out. A sleep of the machine does not use the time up. */
export async function waitUntil(ms: number, condition: () => boolean): Promise<boolean> {
  for (let waited = 0; !condition();) {
    if (waited >= ms) return false;
    const before = performance.now();
    await sleep(Math.min(2 + waited / 4, 25));
    waited += Math.min(performance.now() - before, 200);
  }
  return true;
}
