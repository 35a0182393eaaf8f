import { wrap } from '../../platform/terminal/layout.js';
import type { Style } from '../../platform/terminal/output.js';
import { printable } from '../../platform/text.js';
import type { Weight } from '../report/schema.js';
import { countPoints, describeClosing, describePoint, describeTests, type Review } from './review.js';

type Line = [text: string, style?: Style];

const STYLES: Record<Weight, Style | undefined> = { grave: 'red', check: 'yellow', note: undefined };
/** Longer lines are hard to read, however wide the terminal is. */
const WIDEST = 110;

/** Joins the lines that the author wrapped, which would be ragged at another width. Lists, quotes and code keep theirs. */
const unwrapped = (text: string): string =>
  /```|~~~/.test(text) ? text : text.replace(/(?<=\S)\r?\n(?![\s>|#]|[-*] |\d+[.)] )/g, ' ');

/** The review on a terminal, where what is folded away is only named. */
export function linesOf(review: Review, width: number): Line[] {
  /** Every line of the text is indented, so that none of an agent's can pass for a heading. */
  const item = (mark: string, text: string, style?: Style): Line[] =>
    wrap(printable(text).replaceAll('\t', '  '), Math.min(width, WIDEST) - mark.length).map((line, at) => [
      ((at === 0 ? mark : ' '.repeat(mark.length)) + line).trimEnd(),
      style,
    ]);
  const section = (heading: string, lines: Line[]): Line[] =>
    lines.length > 0 ? [[''], [heading, 'bold'], ...lines] : [];

  const { id, title, headline, asked, done, points, next, criteria, closes } = review;
  return [
    ...item('', `${id}: ${title.replace(/\s+/g, ' ')}`, 'bold'),
    ...item('', [headline, ...(points.length > 0 ? [countPoints(points)] : []), ...describeClosing(closes)].join(' ')),
    ...section(
      'What was asked',
      asked.flatMap((text) => item('  ', unwrapped(text))),
    ),
    ...section(
      'What was done',
      done.flatMap(({ by, text }) => item('  - ', `${by}: ${unwrapped(text)}`)),
    ),
    ...section(
      'What needs your eye',
      points.length === 0
        ? item('  ', 'Nothing was flagged.')
        : points.flatMap((one) => [
            ...item(
              one.weight === 'grave' ? '  ! ' : '  - ',
              `${one.label}: ${describePoint(one)}`,
              STYLES[one.weight],
            ),
            ...(one.answer ? item('    ', `Verifier: ${one.answer}`) : []),
          ]),
    ),
    ...section('Next step', [
      ...item('  ', next.text),
      ...(next.command ? [[`  ${next.command}`, 'cyan'] as Line] : []),
    ]),
    ...section(
      'Criteria',
      criteria.flatMap((one) => [
        ...item(`  ${one.criterion}. `, one.text),
        ...item('     ', [one.proof, describeTests(one)].filter(Boolean).join(': '), one.isProven ? 'green' : 'yellow'),
      ]),
    ),
    [''],
    ...item('', `\`storyrun report ${id} | less\` adds the evidence, gates, attempts and cost.`, 'dim'),
  ];
}
