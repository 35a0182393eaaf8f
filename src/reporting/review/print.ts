import { widthOf } from '../../platform/terminal/layout.js';
import { print, printLines } from '../../platform/terminal/output.js';
import { markdownOf } from './markdown.js';
import type { Review } from './review.js';
import { linesOf } from './terminal.js';

/** A pipe gets all of it, as Markdown. */
export function printReview(review: Review): void {
  if (process.stdout.isTTY) printLines(linesOf(review, widthOf(process.stdout)));
  else print(markdownOf(review).trimEnd());
}
