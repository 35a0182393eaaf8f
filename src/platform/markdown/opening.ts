/** An opening that is shorter than this rarely says enough by itself. */
const SHORTEST_OPENING = 160;

/** Splits a text after its first paragraphs. Headings among those are dropped, and a code block is never cut. */
export function splitOpening(text: string): { opening: string; rest: string } {
  const blocks = text.trim().split(/\r?\n\s*\n/);
  let opening = '';
  const isInFence = (): boolean => (opening.match(/^\s*(```|~~~)/gm)?.length ?? 0) % 2 === 1;
  while (blocks.length > 0 && (opening.length < SHORTEST_OPENING || opening.endsWith(':') || isInFence())) {
    const block = blocks.shift() ?? '';
    opening = `${opening}\n\n${isInFence() ? block : block.replace(/^#{1,6} .*\n?/, '')}`.trim();
  }
  return opening ? { opening, rest: blocks.join('\n\n') } : { opening: text.trim(), rest: '' };
}
