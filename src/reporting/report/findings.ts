import type { Finding } from '../../agents/outputs/findings.js';
import { bullets, paragraphs } from '../../platform/markdown/compose.js';
import { code, inline } from '../../platform/markdown/escape.js';
import { prose } from '../../platform/markdown/parse.js';
import { clip } from '../../platform/text.js';
import type { End, LedgerEntry } from '../../run/findings/ledger.js';
import { describeEnd } from '../log/narrate-findings.js';

export interface ReportedFinding extends Pick<
  Finding,
  'about' | 'title' | 'body' | 'category' | 'severity' | 'confidence'
> {
  id: string;
  paths: { path: string }[];
  by: string;
  attempt: number;
  /** Null in a dry run. */
  end: End['kind'] | null;
  ground: string | null;
  /** The end and its ground, in words. */
  outcome: string;
  note: string | null;
  brief: string | null;
  wordings: LedgerEntry['wordings'];
}

export function findingsOf(ledger: LedgerEntry[], dryRun: boolean = false): ReportedFinding[] {
  return ledger.map(({ id, finding, by, attempt, end: reached, brief, wordings }) => {
    const { about, title, body, category, severity, confidence, paths } = finding;
    const end = dryRun && reached?.kind === 'filed' ? null : reached;
    return {
      ...{ id, about, title, body, category, severity, confidence },
      paths: paths.map((path) => ({ path })),
      by,
      attempt,
      end: end?.kind ?? null,
      ground: end && 'ground' in end ? end.ground : null,
      outcome: end ? describeEnd(end) : 'not filed',
      note: (end && 'note' in end && end.note) || null,
      brief: brief ?? null,
      wordings,
    };
  });
}

const line = (text: string): string => inline(clip(text, 400));

const MOST_IN_DETAIL = 12;
const MOST_BY_NAME = 50;

const briefOf = ({ brief }: ReportedFinding): string => (brief ? ` Brief: ${code(brief)}.` : '');

function inDetail(finding: ReportedFinding, withBody: boolean): string {
  const { id, title, body, category, severity, confidence, paths, by, outcome, note, wordings } = finding;
  const files = paths.slice(0, 3).map(({ path }) => `, ${code(clip(path, 150))}`);
  const others = [...new Set(wordings.map((other) => other.title))].filter((other) => other !== title);
  // The engine enters a demand that was set aside, and a finding that was not valid, without grading them.
  const isGraded = paths.length > 0 || !['overruled', 'refused'].includes(finding.ground ?? '');
  return paragraphs(
    `**${id}, ${outcome}.** ${line(title)}`,
    withBody && prose(body),
    bullets([
      `From the ${by}${isGraded ? `: ${category}, severity ${severity}, ${confidence} confidence` : ''}${files.join('')}.${briefOf(finding)}`,
      ...(note ? [line(note)] : []),
      ...others.slice(0, 3).map((other) => `Also reported as: ${line(other)}`),
    ]),
  );
}

/** Bounded for a pull request's description, unless it is `inFull`. */
export function ledgerSection(findings: ReportedFinding[], { inFull = false }: { inFull?: boolean } = {}): string {
  const detailed = inFull ? findings : findings.slice(0, MOST_IN_DETAIL);
  const named = findings.slice(detailed.length, detailed.length + MOST_BY_NAME);
  const left = findings.length - detailed.length - named.length;
  return paragraphs(
    ...detailed.map((finding) => inDetail(finding, inFull)),
    named.length > 0 && 'In short, the others:',
    bullets(named.map((one) => `**${one.id}, ${one.outcome}.** ${inline(clip(one.title, 100))}${briefOf(one)}`)),
    left > 0 && `And ${left} more, in ${code('report.json')}.`,
  );
}

/** Such as "1 repaired, 2 filed". */
export function tally(findings: ReportedFinding[]): string {
  return (['repaired', 'filed', 'dropped', 'abandoned'] as const)
    .map((kind) => [findings.filter(({ end }) => end === kind).length, kind] as const)
    .flatMap(([count, kind]) => (count > 0 ? `${count} ${kind}` : []))
    .join(', ');
}
