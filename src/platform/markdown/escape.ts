import { printable, ticksAround } from '../text.js';
import { paragraphs } from './compose.js';

export { paragraphs };

// Text from agents, tests and people passes through here, so that it cannot become HTML, a link, a heading or a column.

/** A code span that the author wrote, or a word that a forge would act on: a mention, an issue's number, an address. */
const LITERAL =
  /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)|(?:[\w./+-]{0,80}(?:@[\w-]|#\d)|\bGH-\d|\bwww\.\w|\b[a-z]{2,10}:\/\/\w)(?:[\w./@#?=&%:+-]*[\w/])?/gi;

const flat = (text: string): string => printable(text).replace(/\s+/g, ' ').trim();

export function code(text: string): string {
  const content = flat(text);
  const ticks = ticksAround(content, 1);
  const pad = /^`|`$/.test(content) ? ' ' : '';
  return content && `${ticks}${pad}${content}${pad}${ticks}`;
}

export function fenced(text: string, language = 'text'): string {
  const fence = ticksAround(text, 3);
  return `${fence}${language}\n${printable(text)
    .replace(/[ \t]+$/gm, '')
    .trimEnd()}\n${fence}`;
}

/** One line of text. The author's code spans are kept. */
export function inline(text: string): string {
  const line = flat(text);
  const mayBeMaths = line.indexOf('$') !== line.lastIndexOf('$');
  const escape = (plain: string): string =>
    plain.replace(/[\\`*[<~$]|&(?=#?\w+;)|(?<![a-z0-9])_|_(?![a-z0-9])/gi, (mark) =>
      mark === '$' && !mayBeMaths ? mark : `\\${mark}`,
    );

  let result = '';
  let literal = '';
  let position = 0;
  for (const match of line.matchAll(LITERAL)) {
    const between = line.slice(position, match.index);
    // Two spans that touch become one, or their backticks would run together.
    if (between) [result, literal] = [result + code(literal) + escape(between), ''];
    literal += match[2] ?? match[0];
    position = match.index + match[0].length;
  }
  result += code(literal) + escape(line.slice(position));
  return result.replace(/^[#>+=|:-]/, '\\$&').replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');
}

/** An agent's Markdown. Its paragraphs, lists and code blocks are kept; everything else becomes plain text. */
export function prose(text: string): string {
  const blocks: { kind: 'paragraph' | 'list' | 'code'; lines: string[] }[] = [];
  let open: (typeof blocks)[number] | undefined;
  let fence: string | undefined;
  for (const line of printable(text).split('\n')) {
    const marks = /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    const [, item] = /^\s*(?:[-*+]|\d+[.)])\s+(\S.*)/.exec(line) ?? [];
    const [, heading] = /^#{1,6}\s+(\S.*)/.exec(line) ?? [];
    if (fence) {
      if (marks?.startsWith(fence)) fence = open = undefined;
      else open?.lines.push(line);
    } else if (marks) {
      fence = marks;
      blocks.push((open = { kind: 'code', lines: [] }));
    } else if (heading || !line.trim()) {
      if (heading) blocks.push({ kind: 'paragraph', lines: [heading] });
      open = undefined;
    } else if (item && open?.kind === 'list') open.lines.push(item);
    else if (item || !open) blocks.push((open = { kind: item ? 'list' : 'paragraph', lines: [item ?? line] }));
    else open.lines.push(`${open.lines.pop()} ${line}`);
  }
  const plain = (line: string): string => inline(line.replace(/(?<=^|\s)\*\*(\w[^*]*)\*\*/g, '$1'));
  return paragraphs(
    ...blocks.map(({ kind, lines }) =>
      kind === 'code' ? fenced(lines.join('\n')) : kind === 'list' ? bullets(lines.map(plain)) : plain(lines.join(' ')),
    ),
  );
}

export const bullets = (items: string[]): string => items.map((item) => `- ${item}`).join('\n');

/** Parsers disagree about a bar inside a code span, so each side of one is rendered by itself. */
export const cell = (text: string, render: (text: string) => string = inline): string =>
  text.split('|').map(render).join(' \\| ');

/** Padded, so that it also reads in a terminal. */
export function table(head: string[], rows: string[][]): string {
  if (rows.length === 0) return '';
  const widths = head.map((title, at) => Math.max(3, title.length, ...rows.map((row) => row[at]?.length ?? 0)));
  const line = (cells: string[]): string =>
    `| ${widths.map((width, at) => (cells[at] ?? '').padEnd(width)).join(' | ')} |`;
  return [line(head), line(widths.map((width) => '-'.repeat(width))), ...rows.map(line)].join('\n');
}
