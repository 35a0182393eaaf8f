// Reads Markdown into plain blocks, so that how a text is wrapped and which markers it uses no longer matter.
import MarkdownIt, { type Token } from 'markdown-it';

export type Block = { line: number } & (
  | { kind: 'heading'; level: number; text: string }
  /** `lines` are as they were written, and `text` is unwrapped. */
  | { kind: 'paragraph'; lines: string[]; text: string }
  | { kind: 'item'; indent: number; blocks: Block[] }
  | { kind: 'comment' | 'rule' | 'verbatim'; text: string }
);

// Indented text is far more often a sloppy list than code.
const parser = new MarkdownIt({ html: true }).disable(['code', 'inline', 'reference']);

/** A line that stands for a heading, such as `Errors:` or `**Errors**`. */
export const LABEL = /^(\p{Lu}[\p{L} -]{0,30}:|(\*\*|__)[^*_]+\2:?|#{2,}\p{L}.*)\s*$/u;

// Markdown would take a label or a typed bullet right below an item for more of that item's words.
parser.block.ruler.before(
  'paragraph',
  'end_of_item',
  (state, line, _end, isAsked) => {
    const text = state.src.slice(state.bMarks[line], state.eMarks[line]);
    return isAsked && state.blkIndent > 0 && (LABEL.test(text) || /^([•◦▪‣]|\[[ xX]\] )/.test(text));
  },
  { alt: ['paragraph'] },
);

const CHECKBOX = /^\[[ xX~-]?\]\*?(\s+|$)/;

export const indentOf = (line: string): number => /^ */.exec(line.replaceAll('\t', '    '))![0].length;

function blocksIn(tokens: Token[], source: string[]): Block[] {
  const blocks: Block[] = [];
  for (let at = 0; at < tokens.length; at++) {
    const { type, tag, map, level, nesting, content } = tokens[at]!;
    // The items of a list stand among the blocks around it.
    if (!map || type.endsWith('_list_open')) continue;
    const line = map[0] + 1;
    const start = at;
    if (nesting === 1) while (tokens[++at]!.level > level);
    const inner = tokens.slice(start + 1, at);
    const lines = inner[0]?.content.split('\n') ?? [];
    const text = lines.map((one) => one.trim()).join(' ');
    const indent = indentOf(source[map[0]]!);

    if (type === 'heading_open') blocks.push({ line, kind: 'heading', level: Number(tag.slice(1)), text });
    else if (type === 'paragraph_open') blocks.push({ line, kind: 'paragraph', lines: source.slice(...map), text });
    else if (type === 'list_item_open') {
      // An item such as "> 5 books are paged" only seems to begin with markup.
      const isAsTyped = inner[0]?.map?.[0] === map[0] && inner[0].type !== 'paragraph_open';
      const typed = source
        .slice(...map)
        .join('\n')
        .trim()
        .replace(/^\S+\s+/, '');
      const within: Block[] = isAsTyped ? [{ line, kind: 'verbatim', text: typed }] : blocksIn(inner, source);
      blocks.push({ line, kind: 'item', indent, blocks: within });
    } else if (type === 'hr') blocks.push({ line, kind: 'rule', text: '' });
    else if (type === 'html_block' && /^\s*<!--(?:(?!-->)[^])*-->\s*$/.test(content))
      blocks.push({ line, kind: 'comment', text: content.trim() });
    else {
      const written = source.slice(...map).map((one) => one.replace(new RegExp(`^ {0,${indent}}`), ''));
      blocks.push({ line, kind: 'verbatim', text: written.join('\n').trimEnd() });
    }
  }
  return blocks;
}

export const blocksOf = (text: string): Block[] => blocksIn(parser.parse(text, {}), text.split('\n'));

const indented = (text: string): string => text.replace(/\n(?=.)/g, '\n  ');

/** An item's words, with its details below them. */
export const itemText = (blocks: Block[]): string => textOf(blocks, '\n').replace(CHECKBOX, '');

function blockText(block: Block): string {
  if (block.kind === 'heading') return `#### ${block.text}`;
  if (block.kind === 'item') return `- ${indented(itemText(block.blocks))}`;
  return block.kind === 'comment' ? '' : block.text;
}

/** Writes blocks as Markdown again, in one form. Comments and rules are left out. */
export function textOf(blocks: Block[], gap = '\n\n'): string {
  const shown = blocks.filter((block) => blockText(block));
  const gapBefore = (at: number): string => (shown[at]!.kind === 'item' && shown[at - 1]!.kind === 'item' ? '\n' : gap);
  return shown.map((block, at) => (at > 0 ? gapBefore(at) : '') + blockText(block)).join('');
}

/** A heading's or a label's words, without emphasis, numbering, emoji or a remark in brackets. */
export const nameIn = (text: string): string =>
  text
    .replace(/\(.*?\)|[*_`]/g, '')
    .replace(/^[^\p{L}]+|[^\p{L}]+$/gu, '')
    .replace(/[\s-]+/g, ' ')
    .toLowerCase();
