import type { Finding } from '../../agents/outputs/findings.js';
import { code } from '../../platform/markdown/escape.js';
import { clip } from '../../platform/text.js';
import type { End, LedgerEntry } from '../../run/findings/ledger.js';
import { describeEnd } from '../log/narrate-findings.js';

export interface ReportedFinding extends Pick<
  Finding,
  'about' | 'title' | 'body' | 'category' | 'severity' | 'confidence' | 'line'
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
    const { about, title, body, category, severity, confidence, paths, line } = finding;
    const end = dryRun && reached?.kind === 'filed' ? null : reached;
    return {
      ...{ id, about, title, body, category, severity, confidence, line },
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

/** Says who reported the finding, how it is graded, where it is, and which backlog item it became. */
export function describeOrigin({ category, severity, confidence, paths, by, ground, brief }: ReportedFinding): string {
  const files = paths.slice(0, 3).map(({ path }) => `, ${code(clip(path, 150))}`);
  // The engine itself records overruled demands and invalid findings, and their severity is only a placeholder.
  const isGraded = paths.length > 0 || !['overruled', 'refused'].includes(ground ?? '');
  const grade = isGraded ? `: ${category}, ${describeSeverity(severity)}, ${confidence} confidence` : '';
  return `From the ${by}${grade}${files.join('')}.${brief ? ` Backlog item: ${code(brief)}.` : ''}`;
}

export const otherTitles = ({ title, wordings }: ReportedFinding): string[] =>
  [...new Set(wordings.map((other) => other.title))].filter((other) => other !== title).slice(0, 3);
