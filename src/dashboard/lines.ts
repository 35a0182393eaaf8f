// How a comment is tied to a line of a diff. The server and the page both use this.
import { oneLine } from '../platform/text.js';
import type { DiffLine, LinePlace } from './api.js';

export const placeOf = (path: string, line: DiffLine): LinePlace => ({
  path,
  side: line.new ? 'new' : 'old',
  line: line.new ?? line.old ?? 0,
  quote: oneLine(line.text),
});

/** The text counts too, since a refresh may put another line at the same number. */
export const isSameLine = (a: LinePlace, b: LinePlace): boolean =>
  a.path === b.path && a.side === b.side && a.line === b.line && a.quote === b.quote;
