import { findAll, isComment, type Node } from './parse.js';

/** A string without its quotes, or a number. */
export interface Literal {
  start: number;
  /** From 1. */
  line: number;
  value: string;
}

// The grammars have different names for the same things, and none uses another's name for something else.
const STRINGS = [
  ...['string', 'template_string', 'regex', 'raw_string', 'encapsed_string', 'heredoc_body'],
  ...['string_literal', 'raw_string_literal', 'interpreted_string_literal', 'multiline_string_literal'],
  ...['verbatim_string_literal', 'interpolated_string_expression'],
  ...['character_literal', 'char_literal', 'rune_literal'],
];
const NUMBERS = [
  ...['number', 'integer', 'float', 'int_literal', 'integer_literal', 'float_literal', 'real_literal'],
  ...['number_literal', 'decimal_integer_literal', 'hex_integer_literal', 'decimal_floating_point_literal'],
];
const COMMENTS = ['comment', 'line_comment', 'block_comment'];

// TypeScript's keywords `string` and `number` are unnamed nodes of these types.
export const isString = (node: Node | undefined): node is Node => !!node?.isNamed && STRINGS.includes(node.type);
export const isNumber = (node: Node | undefined): node is Node => !!node?.isNamed && NUMBERS.includes(node.type);

export function stringValue({ text }: Node): string {
  const quoted = /^[\w@$]*#*("""|'''|["'`/])(.*)\1[#\w]*$/s.exec(text);
  return (quoted?.[2] ?? text).replace(/\\(["'`\\])/g, '$1');
}

/** `code` is the text at its own length, with comments blanked and the insides of strings filled with `~`. */
export function readLiterals(root: Node, text: string): { code: string; literals: Literal[] } {
  const literals: Literal[] = [];
  let code = '';
  for (const node of findAll(root, ...COMMENTS, ...STRINGS, ...NUMBERS)) {
    const { startIndex: start, endIndex: end } = node;
    if (start < code.length || !node.isNamed) continue;
    const piece = text.slice(start, end);
    code += text.slice(code.length, start);
    if (isComment(node)) code += piece.replace(/[^\n]/g, ' ');
    else if (isNumber(node) || piece.length < 2) code += piece;
    else code += `"${'~'.repeat(piece.length - 2)}"`;
    if (!isComment(node))
      literals.push({ start, line: node.startPosition.row + 1, value: isNumber(node) ? piece : stringValue(node) });
  }
  return { code: code + text.slice(code.length), literals };
}
