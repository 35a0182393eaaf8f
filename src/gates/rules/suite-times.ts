const PATIENCE_FACTOR = 3;
const LEAST_PATIENCE_MS = 60_000;
const PATIENCE_WITHOUT_TIMES_MS = 15 * 60_000;
const TIMES_KEPT = 5;

/** How long a suite may run before it counts as hung. `times` are the durations of the latest green suites. */
export function patienceFor(times: number[]): number {
  const usual = times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];
  return usual === undefined ? PATIENCE_WITHOUT_TIMES_MS : Math.max(PATIENCE_FACTOR * usual, LEAST_PATIENCE_MS);
}

export const withTimes = (times: number[], latest: number[]): number[] => [...times, ...latest].slice(-TIMES_KEPT);
