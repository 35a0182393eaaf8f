import type { Choice } from '../../agents/outputs/findings.js';
import type { End } from '../../run/findings/ledger.js';
import type { RunState } from '../../run/state/state.js';

export const CHOICE_RESULTS = {
  made: 'Made',
  undone: 'Made, then undone',
  refused: 'Refused for lack of a precedent',
  'not-made': 'Proposed, and not made',
};

/** A design choice that an agent made or proposed, because the story left it open. */
export interface ReportedChoice extends Pick<Choice, 'decision' | 'reasoning' | 'confidence' | 'cost_of_mistake'> {
  finding: string;
  fate: keyof typeof CHOICE_RESULTS;
  /** Why it was undone or not made. */
  note: string | null;
  /** `found` is true if the engine saw the quote in that file. */
  precedent: { path: string; quote: string; found: boolean } | null;
  if_wrong: string | null;
}

function reported(finding: string, choice: Choice, fate: ReportedChoice['fate'], note?: string): ReportedChoice {
  const { decision, precedent, reasoning, confidence, cost_of_mistake, if_wrong = null } = choice;
  const cited = precedent ? { ...precedent, found: fate !== 'refused' } : null;
  return {
    finding,
    decision,
    fate,
    note: note ?? null,
    precedent: cited,
    reasoning,
    confidence,
    cost_of_mistake,
    if_wrong,
  };
}

const noteOf = (end: End | null | undefined): string | undefined => (end?.kind === 'filed' ? end.note : undefined);

const LEVELS = ['low', 'medium', 'high'];

/** Lists the choices by the cost of a mistake, highest first, and then by confidence, lowest first. */
export function choicesOf({ ledger, passes }: RunState): ReportedChoice[] {
  const proposed = ledger.flatMap(({ id, fix, end }) =>
    fix?.choice ? reported(id, fix.choice, fix.hasPrecedent ? 'not-made' : 'refused', noteOf(end)) : [],
  );
  const tried = passes.flatMap(({ choices, undone }) =>
    choices.map(({ finding, choice }) => {
      const why = undone && (noteOf(ledger.find(({ id }) => id === finding)?.end) ?? undone);
      return reported(finding, choice, undone ? 'undone' : 'made', why);
    }),
  );
  // A later entry for the same choice replaces an earlier one, so the choices that are in the code come last.
  const all = [...proposed, ...tried, ...tried.filter(({ fate }) => fate === 'made')];
  const choices = [...new Map(all.map((one) => [`${one.finding} ${one.decision}`, one])).values()];
  return choices.sort(
    (a, b) =>
      LEVELS.indexOf(b.cost_of_mistake) - LEVELS.indexOf(a.cost_of_mistake) ||
      LEVELS.indexOf(a.confidence) - LEVELS.indexOf(b.confidence),
  );
}
