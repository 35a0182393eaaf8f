import type { Brief } from '../../backlog/brief.js';
import { fenced, firstOf, paragraphs, section } from '../../platform/markdown/compose.js';
import { clip, oneLine } from '../../platform/text.js';
import { describeEnd } from '../../reporting/log/narrate-findings.js';
import type { LedgerEntry } from '../../run/findings/ledger.js';
import type { RunState } from '../../run/state/state.js';
import type { Reader } from './guidance.js';

const MAX_LISTED = 40;

function shown({ id, by, finding, fix, confirmed, unmended }: LedgerEntry): string {
  const { title, body, category, severity, confidence, paths, line } = finding;
  const lines = [
    `${title} (${category}, severity ${severity}, ${confidence} confidence)`,
    `Paths: ${paths.map((path, at) => (at === 0 && line ? `${path}:${line}` : path)).join(', ')}`,
    clip(body, 2000),
    fix?.tried && `A fix was asked for: ${fix.required}`,
    fix?.tried && fix.choice && `Its design choice: ${fix.choice.decision}\nBecause: ${fix.choice.reasoning}`,
    confirmed && `A reader says that it is fixed: ${confirmed.evidence}`,
    !confirmed && unmended?.note && `It was not fixed: ${unmended.note}`,
  ];
  return paragraphs(`${id}, from the ${by}:`, fenced(lines.filter(Boolean).join('\n')));
}

const OPEN_LEADS = {
  judge:
    'Check each yourself, and give it an entry in `weighed`, or it is filed unfixed. If you fail the work, each `fix` goes along with your issues.',
  other: 'List in `repaired` those that you can see are fixed. Do not report the others again.',
};

/** Lists the findings so far, so that a reviewer settles them and does not report them again in other words. */
export function findingsSection(
  { ledger, missed, tree }: Pick<RunState, 'ledger' | 'missed' | 'tree'>,
  briefs: Pick<Brief, 'key' | 'title' | 'paths'>[],
  reader: Reader,
): string {
  const open = ledger.filter(({ end }) => !end);
  const settled = [
    ...ledger.flatMap(({ id, finding, end }) => (end ? `${id} (${describeEnd(end)}): ${oneLine(finding.title)}` : [])),
    ...briefs
      .filter(({ key }) => !ledger.some(({ brief }) => brief === key))
      .map(({ key, title, paths }) => `${key} (in the backlog, ${paths.slice(0, 3).join(', ')}): ${oneLine(title)}`),
  ];
  return section(
    '## Findings so far',
    reader.judges && missed.some((miss) => miss.tree === tree) && 'No inspection of these files took place.',
    section('### Open', open.length > 0 && OPEN_LEADS[reader.judges ? 'judge' : 'other'], ...open.map(shown)),
    section(
      '### Settled or filed: do not report these again',
      settled.length > 0 && fenced(firstOf(settled, MAX_LISTED).join('\n')),
    ),
    open.length + settled.length > 0 &&
      'Whatever you report counts as another defect. If you have more to say of a listed one, give its id or key as `same_as`.',
  );
}
