import MarkdownIt from 'markdown-it';
import type { Markdown } from './api.js';

// HTML, links and images stay text, so what an agent wrote can neither load anything nor hide an address.
const parser = new MarkdownIt().disable(['link', 'image', 'autolink', 'reference']);

/** The parser silently drops whatever is nested deeper than its limit of 100. */
const DEEPEST = 90;

type Token = ReturnType<typeof parser.parse>[number];

function leafOf({ type, content, children }: Token): Markdown {
  if (type === 'inline') return treeOf(children ?? []);
  if (type === 'code_inline') return [{ tag: 'code', children: [content] }];
  if (type === 'fence' || type === 'code_block') return [{ tag: 'pre', children: [content.trimEnd()] }];
  if (type === 'hardbreak' || type === 'hr') return [{ tag: type === 'hr' ? 'hr' : 'br', children: [] }];
  return type === 'softbreak' ? [' '] : content ? [content] : [];
}

function treeOf(tokens: Token[]): Markdown {
  const open: Markdown[] = [[]];
  for (const token of tokens.filter(({ hidden }) => !hidden)) {
    const siblings = open.at(-1) as Markdown;
    if (token.nesting === 0) siblings.push(...leafOf(token));
    else if (token.nesting < 0) open.pop();
    else {
      const start = token.attrGet('start');
      // The page has the two highest headings for itself.
      const element = { tag: token.tag.replace(/^h\d$/, 'h3'), ...(start && { start: Number(start) }), children: [] };
      siblings.push(element);
      open.push(element.children);
    }
  }
  return open[0] as Markdown;
}

/** Parses Markdown into elements, so that the page never has to take HTML from anyone. */
export function markdownOf(text: string): Markdown {
  const tokens = parser.parse(text, {});
  return tokens.some(({ level }) => level > DEEPEST) ? [{ tag: 'pre', children: [text] }] : treeOf(tokens);
}
