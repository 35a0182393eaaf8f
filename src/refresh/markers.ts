const MARKER = /^(?:([<>|])\1{6,}(?: .*)?|={7})$/;

const linesOf = (text: string): string[] => text.split(/\r?\n/);

/** The lines of `text`, from 1, that are conflict markers. One that a side already had is that file's own text. */
export function markersIn(text: string, sides: string[]): number[] {
  const known = new Set(sides.flatMap(linesOf));
  return linesOf(text).flatMap((line, at) => (MARKER.test(line) && !known.has(line) ? at + 1 : []));
}
