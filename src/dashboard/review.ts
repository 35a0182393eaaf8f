import { Mutex } from 'async-mutex';
import { LRUCache } from 'lru-cache';
import { messageOf } from '../platform/errors.js';
import { readReport } from '../reporting/report/read.js';
import { reviewIn } from '../reporting/review/read.js';
import { describeClosing, type Review } from '../reporting/review/review.js';
import type { RunState } from '../run/state/state.js';
import type { ReviewView, RunRow } from './api.js';
import { markdownOf } from './markdown.js';
import { folderOf } from './projects.js';

/** A report that could not be read is tried again this soon. One that was read never changes. */
const PROBLEM_KEPT_MS = 10_000;

const known = new LRUCache<string, Review | string>({ max: 2000 });
/** Each report takes a call of git, and the first list of runs may ask for hundreds. */
const reading = new Mutex();

async function read(state: RunState): Promise<Review | string> {
  const json = await readReport(state, 'report.json');
  if (json) return reviewIn(json, state.id);
  if (folderOf(state).moved) return "Its report is in the project's folder, which has been moved or deleted.";
  return `The report of ${state.id} is missing or damaged in ${state.where.record}.`;
}

/** Returns the review of a story's last delivery, or why it cannot be read. Other runs have none. */
async function reviewFor(state: RunState): Promise<Review | string | null> {
  if (state.kind !== 'story' || !state.delivered) return null;
  const key = `${state.nonce} ${state.delivered}`;
  const kept = known.get(key);
  if (kept) return kept;
  const review = await reading.runExclusive(() => read(state)).catch(messageOf);
  known.set(key, review, { ttl: typeof review === 'string' ? PROBLEM_KEPT_MS : 0 });
  return review;
}

/** What a completed story's row says of its review. A note is only for the record, so it does not count. */
export async function concernOf(state: RunState): Promise<RunRow['concern']> {
  const review = state.completed ? await reviewFor(state) : null;
  if (typeof review === 'string') return { weight: 'check', count: 1, first: review };
  const points = review?.points.filter(({ weight }) => weight !== 'note') ?? [];
  const [first] = points;
  return first ? { weight: first.weight, count: points.length, first: `${first.label}: ${first.message}` } : null;
}

export async function reviewView(state: RunState): Promise<ReviewView | string | null> {
  const review = await reviewFor(state);
  if (review === null || typeof review === 'string') return review;
  const { headline, asked, done, points, criteria, closes, details } = review;
  return {
    ...{ points, criteria },
    headline: [headline, ...describeClosing(closes)].join(' '),
    asked: asked.map(markdownOf),
    done: done.map(({ by, text }) => ({ by, text: markdownOf(text) })),
    // Only the rest of a description or a summary has several lines, and only that is Markdown.
    details: details.map(({ title, items }) => ({
      title,
      items: items.map((item) => (item.includes('\n') ? markdownOf(item) : item)),
    })),
  };
}
