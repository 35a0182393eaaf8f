/** An error that the user can fix: it says what is wrong and what to do next. It is printed without a stack. */
export class UserError extends Error {
  override readonly name = 'UserError';
  readonly next: string | undefined;

  constructor(message: string, options: { next?: string; cause?: unknown } = {}) {
    super(message, { cause: options.cause });
    this.next = options.next;
  }
}

export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  return error instanceof UserError && error.next ? `${error.message} ${error.next}` : error.message;
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as { code?: string } | null)?.code ?? '');
}

/** `fetch` and gRPC say only that they failed, and keep the reason in the cause. */
export const causeOf = (error: unknown): string => messageOf((error as Error).cause ?? error) || messageOf(error);

/** git and other programs give no error code, so their message is searched too. */
export const isDiskFull = (error: unknown): boolean =>
  hasCode(error, 'ENOSPC', 'EDQUOT') ||
  /No space left on device|Disk quota exceeded/i.test(messageOf(error)) ||
  (error instanceof Error && isDiskFull(error.cause));

export const writtenByNewer = (file: string): UserError =>
  new UserError(`${file} was written by a newer storyrun.`, { next: 'Upgrade storyrun.' });
