import type { Graph } from '../project/stories/graph.js';

/** `ids`, and every story that depends on one of them, however indirectly. */
export function withDependants(ids: string[], needs: Graph): string[] {
  const found = new Set(ids);
  for (const id of found) for (const [other, its] of needs) if (its.includes(id)) found.add(other);
  return [...found];
}

/** Groups that can be refreshed side by side, each after those that it is built on. */
export function wavesOf(ids: string[], needs: Graph): string[][] {
  if (ids.length === 0) return [];
  const waits = (id: string): boolean =>
    ids.some((other) => other !== id && withDependants([other], needs).includes(id));
  const free = ids.filter((id) => !waits(id));
  if (free.length === 0) return [ids];
  return [free, ...wavesOf(ids.filter(waits), needs)];
}
