const KEY = /^(?:"([^"]*)"|'([^']*)'|([\w$<][\w$<./-]*))[ \t]*:(?=\s|$)/;
export const DASH = /^-(?=\s|$)/;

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
