/** Rows in aligned columns, one string each. The columns named in `right` hold numbers. */
export function columns(rows: string[][], right: number[] = []): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, at) => (widths[at] = Math.max(widths[at] ?? 0, cell.length)));
  const pad = (cell: string, at: number): string => cell[right.includes(at) ? 'padStart' : 'padEnd'](widths[at] ?? 0);
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}
