export function groupBy<T>(items: T[], key: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const name = key(item);
    if (!groups.get(name)?.push(item)) groups.set(name, [item]);
  }
  return groups;
}

/** Like `groupBy`, but returns a list, in the order in which the keys first occur. */
export const groupsOf = <T>(items: T[], key: (item: T) => string): [key: string, items: T[]][] => [
  ...groupBy(items, key),
];

export function median(values: number[]): number | null {
  if (values.length === 0) return null;
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);
