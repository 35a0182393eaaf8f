const KEY = /^(?:"([^"]*)"|'([^']*)'|([\w$<][\w$<./-]*))[ \t]*:(?=\s|$)/;
export const DASH = /^-(?=\s|$)/;
/** What people and word processors start an item with: a dash, a bullet, a number, a letter or a checkbox. */
export const BULLET =
  /^(?:[-*+–—−](?=\s|$)|[•◦▪■●○‣⁃·\uf0b7]|(?:\(?(?:\d{1,3}|[a-zA-Z]|[ivx]{2,4})\)|(?:\d{1,3}|[a-zA-Z]|[ivx]{2,4})\.|\[[ xX]\])(?=\s))/;

export const indentOf = (line: string): number => /^ */.exec(line)?.[0].length ?? 0;
export const isContent = (line: string): boolean => !/^\s*(#|$)/.test(line);

export function keyOf(text: string): { name: string; length: number } | undefined {
  const match = KEY.exec(text);
  return match ? { name: match[1] ?? match[2] ?? match[3] ?? '', length: match[0].length } : undefined;
}

/** Where a trailing comment starts, or -1. A `#` between quotes, as in a shell command, starts none. */
export function commentStart(text: string): number {
  for (const match of text.matchAll(/"[^"]*"|(?<!\w)'[^']*'|(?<=\s)#/g)) if (match[0] === '#') return match.index;
  return -1;
}
