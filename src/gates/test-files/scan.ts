// A rough reading of source text in any common language: enough to tell code from comments and strings.
type Language = 'javascript' | 'python' | 'ruby' | 'shell' | 'other';

const LANGUAGES: [Language, RegExp][] = [
  ['javascript', /\.[cm]?[jt]sx?$/],
  ['python', /\.py$/],
  ['ruby', /\.(rb|exs?)$/],
  ['shell', /\.(sh|bash|bats)$/],
  ['other', /\.(go|rs|java|kts?|scala|cs|swift|php|dart|c|cc|cpp|h|hpp|vue|svelte)$/],
];

/** Undefined for a file that is not code. */
export const languageOf = (path: string): Language | undefined => LANGUAGES.find(([, name]) => name.test(path))?.[0];

// A group that repeats for each character would overflow the stack on a string of some megabytes.
const QUOTED = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'[^'\\\n]*(?:\\.[^'\\\n]*)*'/;
const TRIPLE_QUOTED = /"""[^]*?"""|'''[^]*?'''/;
const BACKTICKS = /`[^`\\]*(?:\\[^][^`\\]*)*`/;
const REGEX = /\/(?<=(?:[(,=:!&|?[]|=>|return) ?\/)(?:\\.|\[(?:\\.|[^\]\\\n])*\]|[^/\\[\n])+\//;
const either = (comment: RegExp, ...strings: RegExp[]): RegExp =>
  new RegExp(`(${comment.source})|${strings.map(({ source }) => source).join('|')}`, 'g');
const SLASHES = /\/\/.*|\/\*[^]*?\*\//;
const HASH = /(?<!\S)#.*/;
const PIECES: Record<Language, RegExp> = {
  javascript: either(SLASHES, QUOTED, BACKTICKS, REGEX),
  python: either(HASH, TRIPLE_QUOTED, QUOTED),
  ruby: either(HASH, TRIPLE_QUOTED, QUOTED),
  shell: either(HASH, QUOTED),
  other: either(SLASHES, TRIPLE_QUOTED, /"[^"\\\n]*(?:\\.[^"\\\n]*)*"|'(?:\\.|[^'\\\n])'/, BACKTICKS),
};

export interface Scanned {
  /** The text at its own length, with comments blanked and the insides of strings filled with `~`. */
  code: string;
  /** Strings, without their quotes, and numbers. */
  literals: { start: number; end: number; value: string }[];
}

export function scan(path: string, text: string): Scanned {
  const literals: Scanned['literals'] = [];
  const pieces = PIECES[languageOf(path) ?? 'other'];
  const code = text.replace(pieces, (piece, comment: string | undefined, start: number) => {
    if (comment) return piece.replace(/[^\n]/g, ' ');
    const quote = /^("""|''')/.test(piece) ? 3 : 1;
    const value = piece.slice(quote, -quote).replace(/\\(["'`\\])/g, '$1');
    literals.push({ start, end: start + piece.length, value });
    return `"${'~'.repeat(piece.length - 2)}"`;
  });
  for (const { 0: value, index } of code.matchAll(/(?<![\w$.])\d[\d_]*(?:\.\d+)?\b/g)) {
    literals.push({ start: index, end: index + value.length, value });
  }
  return { code, literals };
}

/** Just past the bracket that closes the one at `open`. */
export function endOfBrackets(code: string, open: number): number {
  for (let at = open, depth = 0; at < code.length; at++) {
    if ('([{'.includes(code[at]!)) depth++;
    else if (')]}'.includes(code[at]!) && --depth === 0) return at + 1;
  }
  return code.length;
}

/** The end of the lines after `from` that are indented further than `indent`. */
export function endOfBlock(code: string, from: number, indent: number): number {
  const next = new RegExp(`\\n[ \\t]{0,${indent}}[^\\s)]`, 'g');
  next.lastIndex = from;
  return next.exec(code)?.index ?? code.length;
}

export const wordsOf = (code: string): string[] => code.match(/[A-Za-z_$][\w$]*/g) ?? [];

export const ASSERTION =
  /\b(assert\w*|expect\w*|should\w*|refute\w*|\w*(?:strict|deep)Equal|raises)\b|\bt\.(Error|Fatal)/i;
