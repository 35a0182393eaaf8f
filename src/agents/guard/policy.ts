/**
 * What one turn's guard refuses. It is validated by hand, because loading a schema library would slow every tool call.
 */
export interface GuardPolicy {
  format: 1;
  /** The top of the worktree. */
  worktree: string;
  /** The project's folder, absolute: the worktree or a folder in it. */
  projectDir: string;
  /** Absolute folders outside the worktree that may be written: the outputs, the turn's temporary folder. */
  writable: string[];
  /**
   * Absolute paths that may not be written even when they lie in the system's temporary folder: the person's checkout,
   * the home. The worktree and the writable folders may lie inside one, and stay writable.
   */
  protected?: string[];
  /** Patterns relative to `projectDir`. */
  blocked: string[];
  /** Exceptions to `blocked`. */
  open: string[];
  /** Commands to refuse, by their first words. */
  denyCommands: string[];
  /** The commands of storyrun that may be run in addition to the read-only ones. */
  ownCommands?: string[];
  /** Commands that run the whole suite. Empty when the stage may run it. */
  suiteCommands: string[];
  /** The command that a refusal suggests in place of the whole suite. */
  selectionCommand?: string;
}

const isText = (value: unknown): boolean => typeof value === 'string';
const isAbsolute = (value: unknown): boolean => typeof value === 'string' && value.startsWith('/');
const listOf = (isItem: typeof isText) => (value: unknown) => Array.isArray(value) && value.every(isItem);
const optional = (isValid: typeof isText) => (value: unknown) => value === undefined || isValid(value);

const FIELDS: Record<keyof GuardPolicy, typeof isText> = {
  format: (value) => value === 1,
  worktree: isAbsolute,
  projectDir: isAbsolute,
  writable: listOf(isAbsolute),
  protected: optional(listOf(isAbsolute)),
  blocked: listOf(isText),
  open: listOf(isText),
  denyCommands: listOf(isText),
  ownCommands: optional(listOf(isText)),
  suiteCommands: listOf(isText),
  selectionCommand: optional(isText),
};

export function parsePolicy(text: string): GuardPolicy {
  const policy = JSON.parse(text) as Record<string, unknown> | null;
  const wrong = Object.entries(FIELDS).find(([name, isValid]) => !isValid(policy?.[name]));
  if (wrong) throw new Error(`the policy's "${wrong[0]}" is missing or not valid`);
  return policy as unknown as GuardPolicy;
}
