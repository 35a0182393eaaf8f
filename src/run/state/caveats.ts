// A caveat is something that a writing stage flags about its own work, such as a part that it could not test. Each is put
// to the verifier like a gate's warning, and reaches the review whatever later turns say.
import type { Cover, Notes } from '../../agents/outputs/schemas.js';
import type { Caveat } from './records.js';
import type { RunState } from './state.js';

export const caveatsIn = ({ notes, covers = [] }: { notes?: Notes; covers?: Cover[] }): Caveat[] => [
  ...(notes?.caveats ?? []).map((text) => ({ text })),
  ...covers.flatMap(({ criterion, note }) => (note ? { text: note, criterion } : [])),
];

export function caveatsOf({ turns, covers }: Pick<RunState, 'turns' | 'covers'>): (Caveat & { stage: string })[] {
  const all = [
    ...turns.flatMap(({ stage, accepted, caveats = [] }) =>
      accepted ? caveats.map((one) => ({ ...one, stage })) : [],
    ),
    // The turns of a run that an earlier release began have no caveats of their own.
    ...caveatsIn({ covers }).map((one) => ({ ...one, stage: 'tester' })),
  ];
  // A later turn often writes a caveat again, as it was or with more to it. The fullest is kept, or else the first.
  return all.filter(
    (one, at) =>
      !all.some(
        ({ text, criterion }, other) =>
          criterion === one.criterion && (text === one.text ? other < at : text.startsWith(one.text)),
      ),
  );
}

export const describeCaveat = ({ stage, criterion, text }: Caveat & { stage: string }): string =>
  `The ${stage} notes${criterion ? `, on criterion ${criterion}` : ''}: ${text}`;

/** What a story's verifier is asked to answer, in the order of the numbers that it uses. */
export const warningsToAnswer = (state: Pick<RunState, 'kind' | 'proof' | 'turns' | 'covers'>): string[] => [
  ...(state.proof?.warnings ?? []),
  ...(state.kind === 'story' ? caveatsOf(state).map(describeCaveat) : []),
];
