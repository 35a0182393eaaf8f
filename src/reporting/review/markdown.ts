// The review as `report.md`, which is also a pull request's description. Each entry takes one line, so that the file
// stays a small part of the branch.
import { paragraphs, type Part } from '../../platform/markdown/compose.js';
import { code, inline } from '../../platform/markdown/escape.js';
import { clip } from '../../platform/text.js';
import { withoutClosing } from '../../project/commits/closing.js';
import type { Detail } from './details.js';
import { countPoints, describeClosing, describePoint, describeTests, type Point, type Review } from './review.js';

/** GitHub allows 65,536 characters in a description. */
export const LONGEST_REPORT = 65_000;

/** How long a text and a list may be. Each is tried in turn until the review fits. */
const LIMITS = [
  { longest: 3000, most: 60 },
  { longest: 800, most: 40 },
  { longest: 300, most: 20 },
  { longest: 100, most: 10 },
];

/** For each criterion. With the files beside it and the story's own, a one-criterion story then stays within 50 lines. */
const ROOMY_LINES = 35;

const block = (heading: string, lines: Part[]): string =>
  lines.some(Boolean) ? [`## ${heading}`, ...lines.filter(Boolean)].join('\n') : '';

/** The marks of headings and lists would read as noise, or as dashes, once the text is on one line. */
const runOn = (text: string): string =>
  text.replace(/(?<=^|\n|: )#{1,6} +(.*?)[:.]?\r?\n/g, '$1:\n').replace(/\n *[-*] /g, '\n• ');

function render(review: Review, { longest, most }: (typeof LIMITS)[number]): string {
  // A squash merge may make this a commit's message, where a code span no longer keeps "fixes #7" from acting.
  const line = (text: string): string => withoutClosing(inline(clip(runOn(text), longest)));
  const list = <Item>(items: Item[], show: (item: Item) => string, indent = ''): string[] =>
    [
      ...items.slice(0, most).map(show),
      ...(items.length > most ? [`And ${items.length - most} more, in ${code('report.json')}.`] : []),
    ].map((item) => `${indent}- ${item}`);
  const point = (one: Point): string =>
    `**${line(one.label)}${one.weight === 'grave' ? ' (grave)' : ''}.** ${line(describePoint(one))}${one.answer ? ` **Verifier:** ${line(one.answer)}` : ''}`;
  const detail = ({ title, items }: Detail): string[] =>
    items.length === 1 ? [`- **${title}.** ${line(items[0]!)}`] : [`- **${title}**`, ...list(items, line, '  ')];

  const { title, headline, asked, done, points, next, criteria, closes, details } = review;
  // A flood of one kind of point must not push out the kinds after it.
  const kinds = [...new Set(points.map(({ weight, kind }) => `${weight} ${kind}`))];
  const flagged = kinds.flatMap((wanted) =>
    list(
      points.filter(({ weight, kind }) => `${weight} ${kind}` === wanted),
      point,
    ),
  );
  return paragraphs(
    `# ${line(title)}`,
    [inline(headline), points.length > 0 && `**${countPoints(points)}**`, ...describeClosing(closes)]
      .filter(Boolean)
      .join(' '),
    block('What was asked', asked.length === 1 ? asked.map(line) : list(asked, line)),
    block(
      'What was done',
      list(done, ({ by, text }) => `**${line(by)}.** ${line(text)}`),
    ),
    block('What needs your eye', points.length > 0 ? flagged : ['Nothing was flagged.']),
    block('Next step', [
      `${inline(next.text)}${next.command && !next.text.includes(next.command) ? ` ${code(next.command)}` : ''}`,
    ]),
    block(
      'Criteria',
      criteria.map(
        (one) =>
          `${one.criterion}. ${line(one.text)} — **${one.proof}**${one.tests.length > 0 ? ` (${line(describeTests(one))})` : ''}`,
      ),
    ),
    '<details><summary>Evidence, gates, attempts and cost</summary>',
    details.flatMap(detail).join('\n'),
    '</details>',
  );
}

export function markdownOf(review: Review): string {
  const fitting = LIMITS.find((limits) => render(review, limits).length < LONGEST_REPORT);
  const text = `${render(review, fitting ?? LIMITS.at(-1)!)}\n`;
  // A heading renders the same without the empty line above it.
  const isLong = text.split('\n').length > ROOMY_LINES * review.criteria.length;
  return isLong ? text.replaceAll('\n\n## ', '\n## ') : text;
}
