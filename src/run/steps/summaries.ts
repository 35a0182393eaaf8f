import { join } from 'node:path';
import { readTextIfExists } from '../../platform/files/files.js';
import { acceptedOutputs } from '../folder/turn-files.js';
import type { RunState } from '../state/state.js';

export interface Summary {
  stage: string;
  attempt: number;
  text: string;
  changed: boolean;
}

/** The summary of each turn that counts, in order. */
export async function summariesOf(state: RunState): Promise<Summary[]> {
  const accepted = state.turns.filter((turn) => turn.accepted);
  const texts = await Promise.all(acceptedOutputs(state).map(({ dir }) => readTextIfExists(join(dir, 'summary.md'))));
  return accepted.flatMap(({ stage, attempt, unchanged }, at) => {
    const text = texts[at];
    return text ? { stage, attempt, text, changed: !unchanged } : [];
  });
}
