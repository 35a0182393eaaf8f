import { BULLET, DASH, indentOf, isContent, keyOf } from './lines.js';
import type { Problem } from './problem.js';
import { normalizeBlock, quoteText, type Draft, type ValuePosition } from './scalars.js';
import { isListOfTexts, isOpen, isProse, itemShape, keyShape, knownKeys, takes, type Shape } from './shape.js';

const MAX_DEPTH = 50;
const AS_ONE_ITEM = 'This would be read as one item. Give each item a line of its own that starts with "- ".';
const ITEMS_IN_ONE_LINE = /^(?:1[.)]\s.*\s2[.)]\s|([•◦▪■●○‣])\s.*\s\1\s)/;

/**
 * People write `- Errors say: try again` and mean one string, which YAML reads as a mapping. This quotes every such value
 * where the schema expects text, and leaves the rest to the YAML parser. No line moves, so its line numbers hold.
 */
export function toYaml(text: string, shape: Shape): { yaml: string; errors: Problem[]; warnings: Problem[] } {
  const lines = text.split('\n');
  const aliases = new Set(text.match(/(?<=[\s[,]\*)[\w-]+/g));
  const draft: Draft = { lines, aliases, hasAnchors: false, freeRows: new Set(), errors: [], warnings: [] };
  const row = lines.findIndex((line) => isContent(line) && !/^(---\s*(#.*)?$|%)/.test(line));
  const first = lines[row];
  if (first === undefined || first.trimStart().startsWith('{')) return { yaml: text, errors: [], warnings: [] };

  const written = [...lines];
  const root = { row, column: indentOf(first), end: lines.length, owner: -1, shape, keys: [], depth: 0 };
  normalizeMapping(draft, root);
  const misindented = written.flatMap((line, at) =>
    /^ *[^\S ]/.test(line) && isContent(line) && !draft.freeRows.has(at)
      ? [{ line: at + 1, message: `Indented with ${/^ *\t/.test(line) ? 'a tab' : 'a special space'}. Use spaces.` }]
      : [],
  );
  return { yaml: lines.join('\n'), errors: misindented.length ? misindented : draft.errors, warnings: draft.warnings };
}

/** Cuts a mapping or a list into its entries: each runs until the next line that is not indented under it. */
function entriesOf(
  { lines }: Draft,
  spot: ValuePosition,
  isMapping: boolean,
): { row: number; end: number; text: string }[] {
  const starts = [spot.row];
  for (let row = spot.row + 1; row < spot.end; row++) {
    const line = lines[row] ?? '';
    if (!isContent(line) || indentOf(line) > spot.column) continue;
    // A list may stand level with its key.
    if (!(isMapping && BULLET.test(line.slice(spot.column)))) starts.push(row);
  }
  return starts
    .map((row, at) => ({ row, end: starts[at + 1] ?? spot.end, text: lines[row]?.slice(spot.column) ?? '' }))
    .filter(({ row }) => row === spot.row || indentOf(lines[row] ?? '') === spot.column);
}

function normalizeMapping(draft: Draft, spot: ValuePosition): void {
  const inner = { owner: spot.column, keys: [...spot.keys, ...knownKeys(spot.shape)], depth: spot.depth + 1 };
  for (const { row, end, text } of entriesOf(draft, spot, true)) {
    const key = keyOf(text);
    if (key && /^[^\S \t]/.test(text.slice(key.length))) {
      draft.errors.push({ line: row + 1, message: 'A special space follows the colon. Type a plain one.' });
    } else if (key) {
      const shape = key.name === '<<' ? spot.shape : (keyShape(spot.shape, key.name) ?? {});
      normalizeValue(draft, { ...inner, row, end, column: spot.column + key.length, shape }, 'key');
    } else if (/^[\w-]+[:=]\S|^[\w-]+ +=/.test(text)) {
      draft.errors.push({ line: row + 1, message: 'Expected "key: value", with a colon and a space after the key.' });
    }
  }
}

function normalizeList(draft: Draft, spot: ValuePosition): void {
  const inner = { ...spot, owner: spot.column, shape: itemShape(spot.shape), depth: spot.depth + 1 };
  for (const { row, end, text } of entriesOf(draft, spot, false)) {
    const isItem = (isListOfTexts(spot.shape) ? BULLET : DASH).test(text);
    if (isItem && ITEMS_IN_ONE_LINE.test(text)) draft.errors.push({ line: row + 1, message: AS_ONE_ITEM });
    if (isItem && !DASH.test(text))
      draft.lines[row] = `${' '.repeat(spot.column)}- ${text.replace(BULLET, '').trimStart()}`;
    if (isItem) normalizeValue(draft, { ...inner, row, end, column: spot.column + 1 }, 'dash');
    else if (!keyOf(text))
      draft.errors.push({ line: row + 1, message: 'Expected a list item, which starts with "- ".' });
  }
}

function normalizeValue(draft: Draft, from: ValuePosition, after: 'key' | 'dash' | 'line'): void {
  if (from.depth > MAX_DEPTH) return;
  const line = draft.lines[from.row] ?? '';
  const text = line.slice(from.column).trimStart();
  const spot = { ...from, column: line.length - text.length };
  const { shape } = spot;

  const anchor = /^&([\w-]+)(?=\s|$)/.exec(text);
  // `&mut self is taken` is text: an anchor is one that something refers to, or that stands before a collection.
  if (anchor && (draft.aliases.has(anchor[1] ?? '') || /^\s*($|[[{|>"'#])/.test(text.slice(anchor[0].length)))) {
    draft.hasAnchors = true;
    if (/^\s*[[{]/.test(text.slice(anchor[0].length))) return;
    return normalizeValue(draft, { ...spot, column: spot.column + anchor[0].length, depth: spot.depth + 1 }, after);
  }
  const proseHash = isProse(shape) && (after === 'dash' || (takes(shape, 'string') && /^#\S/.test(text)));
  if (text === '' || (text.startsWith('#') && !proseHash)) {
    const row = spot.row + 1 + draft.lines.slice(spot.row + 1, spot.end).findIndex(isContent);
    if (row > spot.row) normalizeValue(draft, { ...spot, row, column: 0 }, 'line');
    return;
  }
  if (/^[|>][1-9+-]{0,2}(\s+#.*|\s*)$/.test(text)) {
    const body = draft.lines.slice(spot.row + 1, spot.end).filter(isContent);
    const holdsItems = BULLET.test(body[0]?.trimStart() ?? '') || (text.startsWith('|') && body.length > 1);
    if (!isListOfTexts(shape) || !holdsItems) return normalizeBlock(draft, spot);
    draft.lines[spot.row] = line.slice(0, spot.column);
    return normalizeValue(draft, from, after);
  }
  if (isListOfTexts(shape) && after === 'line' && BULLET.test(text)) return normalizeList(draft, spot);
  if (isListOfTexts(shape) && holdsUnmarkedItems(draft, spot, after))
    return void draft.errors.push({ line: spot.row + 1, message: AS_ONE_ITEM });
  if (DASH.test(text) && (after === 'line' || (after === 'dash' && takes(shape, 'array'))))
    return normalizeList(draft, spot);
  const mayBeMapping = takes(shape, 'object') || (after === 'line' && !(isProse(shape) && takes(shape, 'string')));
  if (after !== 'key' && mayBeMapping && keyOf(text)) return normalizeMapping(draft, spot);

  const isFlow = /^[[{]/.test(text) && (takes(shape, 'array') || takes(shape, 'object'));
  const isAlias = /^\*[\w-]+(\s+#.*|\s*)$/.test(text) && (draft.hasAnchors || isOpen(shape));
  if (isFlow && /[[{,]\s*&|:\s+&/.test(draft.lines.slice(spot.row, spot.end).join(' '))) draft.hasAnchors = true;
  if (!isFlow && !isAlias && !text.startsWith('!!')) quoteText(draft, spot, after === 'line');
}

/** Lines that stand level with each other and have no bullets, or `1. one 2. two` on the key's line. */
function holdsUnmarkedItems({ lines }: Draft, { row, column, end }: ValuePosition, after: string): boolean {
  const text = lines[row]?.slice(column) ?? '';
  if (after !== 'line') return ITEMS_IN_ONE_LINE.test(text);
  return !/^[[{]/.test(text) && lines.slice(row + 1, end).some((line) => isContent(line) && indentOf(line) === column);
}
