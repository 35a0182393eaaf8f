// Keeps the findings of an output that is not valid, since the stage's next turn starts with a fresh context.
import type { Finding } from '../../agents/outputs/findings.js';
import { enter, enterDropped } from '../findings/ledger.js';
import type { TurnEnded } from '../state/events.js';
import type { RunState } from '../state/state.js';
import { readingBy } from './flow.js';

/** Valid findings enter the ledger at once. The others wait to see whether the stage corrects them. */
export function keepValidFindings(state: RunState, stage: string, event: TurnEnded): void {
  if (event.outputs?.kind !== 'invalid' || !event.outputs.salvage) return;
  const { findings, refused } = event.outputs.salvage;
  const about = state.kind === 'story' ? {} : { about: 'surroundings' as const };
  enter(
    state.ledger,
    findings.map((finding) => ({ ...finding, ...about })),
    readingBy(state, stage, event),
  );
  const isReplaced = ({ title }: { title: string }): boolean =>
    [...findings, ...refused].some((other) => other.title === title);
  state.refusals = [...state.refusals.filter((old) => !isReplaced(old)), ...refused.map((one) => ({ ...one, stage }))];
}

/**
 * Records each invalid finding that is not among `corrected`. They are matched by title or, failing that, by their
 * number.
 */
export function settleRefusals(state: RunState, corrected: Finding[] = []): void {
  const left = state.refusals.filter(({ title }) => !corrected.some((finding) => finding.title === title));
  const known = [...state.refusals, ...state.ledger.map(({ finding }) => finding)];
  const renamed = corrected.filter(({ title }) => !known.some((other) => other.title === title));
  state.refusals = [];
  if (renamed.length >= left.length) return;
  for (const { why, stage, ...what } of left)
    enterDropped(state.ledger, what, { kind: 'dropped', ground: 'refused', note: why }, readingBy(state, stage));
}
