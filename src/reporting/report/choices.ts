import type { Choice } from '../../agents/outputs/findings.js';
import { bullets, paragraphs } from '../../platform/markdown/compose.js';
import { code, inline } from '../../platform/markdown/escape.js';
import { clip } from '../../platform/text.js';
import type { End } from '../../run/findings/ledger.js';
import type { RunState } from '../../run/state/state.js';

export const FATES = {
  made: 'Made',
  undone: 'Made, then undone',
  refused: 'Refused for lack of a precedent',
  'not-made': 'Proposed, and not made',
};

/** A design choice that the story did not make. */
export interface ReportedChoice extends Pick<Choice, 'decision' | 'reasoning' | 'confidence' | 'cost_of_mistake'> {
  finding: string;
  fate: keyof typeof FATES;
  /** Why it was undone or not made. */
  note: string | null;
  /** `found`: the engine saw the quote where it was said to be. */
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

/** The dearest mistake first, and of two alike the less certain. */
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
  // The last word on each stands, and a choice that is in the code has the very last.
  const all = [...proposed, ...tried, ...tried.filter(({ fate }) => fate === 'made')];
  const choices = [...new Map(all.map((one) => [`${one.finding} ${one.decision}`, one])).values()];
  return choices.sort(
    (a, b) =>
      LEVELS.indexOf(b.cost_of_mistake) - LEVELS.indexOf(a.cost_of_mistake) ||
      LEVELS.indexOf(a.confidence) - LEVELS.indexOf(b.confidence),
  );
}

const line = (text: string): string => inline(clip(text, 500));

export function choiceText(choice: ReportedChoice): string {
  const { finding, decision, fate, note, precedent, reasoning, confidence, cost_of_mistake, if_wrong } = choice;
  const cited =
    precedent &&
    `${code(precedent.path)} ${precedent.found ? 'says' : 'was cited, but does not say'} ${code(clip(precedent.quote, 300))}`;
  return paragraphs(
    `**${FATES[fate]}, for ${finding}.** ${line(decision)}`,
    bullets([
      `Cost of a mistake: ${cost_of_mistake}.${if_wrong ? ` ${line(if_wrong)}` : ''}`,
      `Confidence: ${confidence}. ${line(reasoning)}`,
      `Precedent: ${cited ?? 'none was cited'}.`,
      ...(note && fate !== 'refused' ? [`Why not: ${line(note)}`] : []),
    ]),
  );
}
