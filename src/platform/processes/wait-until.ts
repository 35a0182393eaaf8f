import { setTimeout as sleep } from 'node:timers/promises';

/** Polls `condition`, and returns false if time runs out. Time that the machine spends asleep does not count. */
export async function waitUntil(ms: number, condition: () => boolean): Promise<boolean> {
  for (let waited = 0; !condition();) {
    if (waited >= ms) return false;
    const before = performance.now();
    await sleep(Math.min(2 + waited / 4, 25));
    waited += Math.min(performance.now() - before, 200);
  }
  return true;
}
