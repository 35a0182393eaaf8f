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
  /** A phrase that says what became of the finding, and why. */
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

const SEVERITIES = ['minor', 'moderate', 'serious'];

/** Gives the scale too, since a bare number does not say which end is worse. */
export const describeSeverity = (severity: number): string => `severity ${severity} of 3 (${SEVERITIES[severity - 1]})`;

const line = (text: string): string => inline(clip(text, 400));

const MOST_IN_DETAIL = 12;
const MOST_BY_NAME = 50;

const briefOf = ({ brief }: ReportedFinding): string => (brief ? ` Backlog item: ${code(brief)}.` : '');

function inDetail(finding: ReportedFinding, withBody: boolean): string {
  const { id, title, body, category, severity, confidence, paths, by, outcome, note, wordings } = finding;
  const files = paths.slice(0, 3).map(({ path }) => `, ${code(clip(path, 150))}`);
  const others = [...new Set(wordings.map((other) => other.title))].filter((other) => other !== title);
  // The engine itself records overruled demands and invalid findings, and their severity is only a placeholder.
  const isGraded = paths.length > 0 || !['overruled', 'refused'].includes(finding.ground ?? '');
  return paragraphs(
    `**${id}, ${outcome}.** ${line(title)}`,
    withBody && prose(body),
    bullets([
      `From the ${by}${isGraded ? `: ${category}, ${describeSeverity(severity)}, ${confidence} confidence` : ''}${files.join('')}.${briefOf(finding)}`,
      ...(note ? [line(note)] : []),
      ...others.slice(0, 3).map((other) => `Also reported as: ${line(other)}`),
    ]),
  );
}

/** Unless `inFull` is set, the section is kept short enough for a pull request's description. */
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

/** Returns a phrase such as "1 repaired, 2 filed". */
export function countByEnd(findings: ReportedFinding[]): string {
  return (['repaired', 'filed', 'dropped', 'abandoned'] as const)
    .map((kind) => [findings.filter(({ end }) => end === kind).length, kind] as const)
    .flatMap(([count, kind]) => (count > 0 ? `${count} ${kind}` : []))
    .join(', ');
}
