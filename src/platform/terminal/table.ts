import stringWidth from 'fast-string-width';

/** Aligns rows in columns, and returns one string for each row. The columns named in `right` hold numbers. */
export function columns(rows: string[][], right: number[] = []): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, stringWidth(cell))));
  const pad = (cell: string, at: number): string => {
    const padding = ' '.repeat((widths[at] ?? 0) - stringWidth(cell));
    return right.includes(at) ? padding + cell : cell + padding;
  };
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}
