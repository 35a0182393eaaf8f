// Text from agents, tests and people passes through here, so that it cannot become HTML, a link, a heading or a column.
// The escaping is our own, since no Markdown library knows what a forge acts on, such as a mention or an issue's number.
import stringWidth from 'fast-string-width';
import { markdownTable } from 'markdown-table';
import { printable } from '../text.js';
import * as compose from './compose.js';

/** A code span that the author wrote, or a word that a forge would act on: a mention, an issue's number, an address. */
const LITERAL =
  /(?<!`)(`+)(?!`)(.+?)(?<!`)\1(?!`)|(?:[\w./+-]{0,80}(?:@[\w-]|#\d)|\bGH-\d|\bwww\.\w|\b[a-z]{2,10}:\/\/\w)(?:[\w./@#?=&%:+-]*[\w/])?/gi;

const flat = (text: string): string => printable(text).replace(/\s+/g, ' ').trim();

/** A code span for people to read: every run of white space becomes one space, and an empty text gives nothing. */
export function code(text: string): string {
  const content = flat(text);
  return content && compose.code(content);
}

/** A code block without spaces at the ends of its lines, which a project's commit hooks may refuse. */
export const fenced = (text: string, language?: string): string =>
  compose.fenced(printable(text).replace(/[ \t]+$/gm, ''), language);

/** Escapes a text and puts it on one line. The author's code spans are kept. */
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

/** Parsers disagree about a bar inside a code span, so each side of one is rendered by itself. */
export const cell = (text: string, render: (text: string) => string = inline): string =>
  text.split('|').map(render).join(' \\| ');

/** The columns are padded, so that the table also reads well in a terminal. The cells must be escaped already. */
export function table(head: string[], rows: string[][]): string {
  return rows.length === 0 ? '' : markdownTable([head, ...rows], { stringLength: stringWidth });
}
