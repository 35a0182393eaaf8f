// A completed story as a person reviews it. The terminal, the dashboard and a pull request all show this one value.
// It is made from `report.json` alone, so that a clone which only has the branch shows the same.
import { describeMutants, lacksFailingTest, NO_FAILING_TEST, type TestResult } from '../../gates/proof.js';
import { code } from '../../platform/markdown/compose.js';
import { splitOpening } from '../../platform/markdown/opening.js';
import { plural } from '../../platform/text.js';
import { isIssueReference, withoutClosingSentences } from '../../project/commits/closing.js';
import { readAndMerge, type NextStep } from '../../run/branch/next-step.js';
import { ATTENTION, type Attention, type Report, type Weight } from '../report/schema.js';
import { detailsOf, type Detail } from './details.js';

/** Every text is as a person, an agent or a test wrote it, so whatever shows one has to escape it. */
export interface Review {
  id: string;
  title: string;
  /** How much is proven, in a few sentences. */
  headline: string;
  /** The opening of the story's description, and then each request that reopened it. */
  asked: string[];
  /** The opening of each summary that came with a change, in order. `by` is such as "Implementer, attempt 2". */
  done: { by: string; text: string }[];
  /** What needs the person's eye, gravest first. */
  points: Point[];
  next: NextStep;
  criteria: ReviewedCriterion[];
  /** The issues that the person asked to close, such as `#412`. */
  closes: string[];
  /** All the rest, which is folded away. */
  details: Detail[];
}

export interface Point extends Pick<Attention, 'kind' | 'message' | 'path' | 'line'> {
  label: string;
  weight: Weight;
  /** The verifier's. */
  answer: string | null;
}

export interface ReviewedCriterion {
  criterion: number;
  text: string;
  /** Such as "Proven" or "Weak proof". */
  proof: string;
  /** True only if a test proves it and nobody has put that in doubt. */
  isProven: boolean;
  tests: { file: string; titles: string[] }[];
}

export const WEIGHTS: Weight[] = ['grave', 'check', 'note'];

const PROOFS = {
  proven: 'Proven',
  weak: 'Weak proof',
  preserved: 'Passes with and without the change',
  untestable: 'Untestable',
  unproven: 'Unproven',
};

function headlineOf({ criteria, gates, mutants, refreshes }: Report, reviewed: ReviewedCriterion[]): string {
  const met = criteria.filter((criterion) => criterion.met).length;
  const proven = reviewed.filter(({ isProven }) => isProven).length;
  return [
    lacksFailingTest(gates) && `Unproven: ${NO_FAILING_TEST}.`,
    `Criteria met: ${met} of ${criteria.length}${proven > 0 ? `, ${proven} proven by a test` : ''}.`,
    mutants && `${describeMutants(mutants)}.`,
    refreshes.at(-1)?.judged === false && 'The verdict is from before the last refresh.',
  ]
    .filter(Boolean)
    .join(' ');
}

function pointsOf({ attention, criteria }: Report): Point[] {
  // The note of a `reopen` stands under what was asked, and among the criteria.
  const isShown = ({ kind, message }: Attention): boolean =>
    kind === 'message' && criteria.some(({ reopened, text }) => reopened && message === `On reopening: ${text}`);
  const points = attention
    .filter((point) => !isShown(point))
    .map(({ weight, answer = null, ...point }) => {
      // A report from a later release may have a kind that this one does not know.
      const [label, usual] = ATTENTION[point.kind] ?? [point.kind, 'check'];
      return { ...point, label, weight: weight ?? usual, answer };
    });
  return points.sort((a, b) => WEIGHTS.indexOf(a.weight) - WEIGHTS.indexOf(b.weight));
}

const byFile = (tests: TestResult[]): ReviewedCriterion['tests'] =>
  [...new Set(tests.map(({ file }) => file))].map((file) => ({
    file,
    titles: tests.flatMap((one) => (one.file === file && one.test) || []),
  }));

function criteriaOf({ criteria, caveats = [] }: Report): ReviewedCriterion[] {
  return criteria.map(({ criterion, text, proof, met, tests }) => {
    const hasCaveat = caveats.some((one) => one.criterion === criterion && !one.outdated);
    const shown = proof ? PROOFS[proof] : met ? "Met, on the verifier's word" : 'Not judged';
    const remark = met === false ? ', but not met' : hasCaveat ? ', with a caveat' : '';
    return { criterion, text, proof: shown + remark, isProven: proof === 'proven' && !remark, tests: byFile(tests) };
  });
}

function askedOf({ title, criteria }: Report, opening: string): string[] {
  const own = criteria.filter(({ reopened }) => !reopened);
  const first = opening || (own.length === 1 ? own[0]!.text : title);
  return [first, ...criteria.flatMap(({ reopened, text }) => (reopened ? `Then: ${text}` : []))];
}

/** The first summary of each stage is shown. A later one is folded if its turn changed nothing. */
function summariesOf({ summaries }: Report): { done: Review['done']; folded: string[] } {
  const [done, folded]: [Review['done'], string[]] = [[], []];
  for (const [at, { stage, attempt, text, changed }] of summaries.entries()) {
    const earlier = summaries.slice(0, at).findLast((one) => one.stage === stage);
    const when = earlier ? (earlier.attempt === attempt ? ', later' : `, attempt ${attempt}`) : '';
    // A summary may claim an edit that was never made, or was undone.
    const idle = !earlier && changed === false ? ', with no file changed' : '';
    const by = stage.charAt(0).toUpperCase() + stage.slice(1) + when + idle;
    const { opening, rest } = earlier && changed === false ? { opening: '', rest: text } : splitOpening(text);
    if (opening) done.push({ by, text: opening });
    if (rest) folded.push(`${by}: ${rest}`);
  }
  return { done, folded };
}

/** `next` is what the branch calls for now. Without it, the step is the one that was due at delivery. */
export function reviewOf(report: Report, next?: NextStep): Review {
  const criteria = criteriaOf(report);
  const { done, folded } = summariesOf(report);
  const description = report.description ?? '';
  const { opening, rest } = splitOpening(report.closes?.length ? withoutClosingSentences(description) : description);
  const unmerged = report.dependencies.flatMap(({ id, merged }) => (merged ? [] : id));
  return {
    id: report.id,
    title: report.title,
    headline: headlineOf(report, criteria),
    asked: askedOf(report, opening),
    done,
    points: pointsOf(report),
    next: next ?? readAndMerge(unmerged),
    criteria,
    closes: (report.closes ?? []).map(({ issue }) => issue),
    details: [
      { title: 'The rest of the description', items: rest ? [rest] : [] },
      { title: 'The rest of the summaries', items: folded },
      ...detailsOf(report),
    ].filter(({ items }) => items.length > 0),
  };
}

/** Such as "`a.test.js`: adds; subtracts". */
export const describeTests = ({ tests }: ReviewedCriterion): string =>
  tests.map(({ file, titles }) => code(file) + (titles.length > 0 ? `: ${titles.join('; ')}` : '')).join(', ');

/** The message with its place, for where no link leads to the diff. */
export function describePoint({ message, path, line }: Point): string {
  const place = path && line ? `${path}:${line}` : path;
  return !place || message.includes(place) ? message : `${message} See ${code(place)}.`;
}

export const describeClosing = (closes: string[]): string[] =>
  closes.filter(isIssueReference).map((issue) => `Closes ${issue}.`);

export function countPoints(points: Point[]): string {
  const grave = points.filter(({ weight }) => weight === 'grave').length;
  return `${plural(points.length, 'point needs', 'points need')} your eye${grave > 0 ? `, ${grave} of them grave` : ''}.`;
}
