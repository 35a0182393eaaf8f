/** The highest of the numbers that `pattern`, a global one, captures in these names. 0 if there are none. */
export const highestIn = (names: string[], pattern: RegExp): number =>
  names.flatMap((name) => [...name.matchAll(pattern)]).reduce((most, [, digits]) => Math.max(most, Number(digits)), 0);

/**
 * `story-013`, if `story-012` is the highest in these ids, branches, files and folders. A gap is never filled, so that
 * a deleted story's id is not given out again while a later one exists.
 */
export function nextId(prefix: string, names: string[]): string {
  const highest = highestIn(names, new RegExp(`(?<![a-z])${prefix}-(\\d{1,9})(?:\\.ya?ml|\\.md)?$`, 'gim'));
  return `${prefix}-${String(highest + 1).padStart(3, '0')}`;
}
