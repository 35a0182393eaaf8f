export const TIMED_COMMANDS = ['suite', 'setup'] as const;
export type TimedCommand = (typeof TIMED_COMMANDS)[number];
export type CommandTimes = Partial<Record<TimedCommand, { runs: number; ms: number }>>;
