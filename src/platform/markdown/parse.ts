// Reads Markdown that agents and people wrote. The parser is large, so workflows and `status` must not load this file.
import MarkdownIt from 'markdown-it';
import { clip, printable } from '../text.js';
import { bullets, fenced as exactlyFenced, firstOf, paragraphs } from './compose.js';
import { fenced, inline } from './escape.js';

const MAX_OUTLINE_ENTRIES = 40;
/** The limit of markdown-it's `zero` preset. Each list takes two levels. */
const MAX_NESTING = 20;

// It knows only these blocks, so HTML, quotes, tables and link definitions come out as the text of a paragraph.
const parser = new MarkdownIt('zero').enable(['heading', 'list', 'fence', 'code']).disable('inline');

const withoutBold = (text: string): string => text.replace(/(?<=^|\s)\*\*(\w[^*]*)\*\*/g, '$1');

/** Makes an agent's Markdown safe to show. Its paragraphs, lists and code blocks are kept, and the rest becomes text. */
export function prose(text: string): string {
  const blocks: (string | string[])[] = [];
  const tokens = parser.parse(printable(text), {});
  // The parser silently drops whatever is nested deeper than its limit.
  if (tokens.some(({ level }) => level >= MAX_NESTING - 1)) return fenced(text);
  for (const [at, { type, content }] of tokens.entries()) {
    if (type === 'fence' || type === 'code_block') blocks.push(fenced(content));
    if (type !== 'inline') continue;
    const line = inline(withoutBold(content));
    const last = blocks.at(-1);
    // An item's text follows the tokens that open the item and its first paragraph. Nested lists are flattened.
    if (tokens[at - 2]?.type !== 'list_item_open') blocks.push(line);
    else if (Array.isArray(last)) last.push(line);
    else blocks.push([line]);
  }
  return paragraphs(...blocks.map((block) => (Array.isArray(block) ? bullets(block) : block)));
}

/** Lists a text's headings with their line numbers. If there are too many, the deepest levels are dropped first. */
export function outlineOf(text: string, most = MAX_OUTLINE_ENTRIES): string {
  let headings = parser.parse(text, {}).flatMap(({ type, markup, map }, at, tokens) => {
    if (type !== 'heading_open' || !map) return [];
    return { level: markup.length, entry: `${map[0] + 1}: ${clip(`${markup} ${tokens[at + 1]?.content}`, 80)}` };
  });
  for (let deepest = 5; headings.length > most && deepest > 0; deepest--) {
    const higher = headings.filter(({ level }) => level <= deepest);
    if (higher.length > 1) headings = higher;
  }
  const entries = headings.map(({ entry }) => entry);
  return entries.length > 0 ? exactlyFenced(firstOf(entries, most).join('\n')) : '';
}
