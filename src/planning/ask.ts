import { isCancel } from '@clack/prompts';
import { EXIT_INTERRUPTED } from '../run/follow/endings.js';

export const EXIT_NEEDS_PERSON = 2;
export const EXIT_DISCARDED = 4;

/** Ends planning without a story, for an ordinary reason such as the person leaving. */
export class Halt extends Error {
  constructor(
    readonly exitCode: number,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

export async function answerTo<T>(question: Promise<T | symbol>): Promise<T> {
  const answer = await question;
  if (isCancel(answer)) throw new Halt(EXIT_INTERRUPTED, 'interrupted', 'Stopped.');
  return answer;
}
