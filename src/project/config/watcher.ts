import { z } from 'zod';

const action = z.enum(['off', 'warn', 'steer', 'stop']);

export const watcherSchema = z.strictObject({
  action: action.default('warn').describe('What follows a flag. `steer` and `stop` warn too'),
  repeats: z.int().min(2).default(5).describe('Flag an action that fails in the same way this often in a row'),
  denials: z.int().min(2).default(5).describe('Flag this many refusals, with few other actions between them'),
  times_usual: z.number().gt(1).default(3).describe("Flag a turn at this many times its stage's usual time or cost"),
  min_seconds: z.number().nonnegative().default(600).describe('A shorter turn is never flagged for its time'),
  min_cost_usd: z.number().nonnegative().default(2).describe('A cheaper turn is never flagged for its cost'),
});
export type WatcherSettings = z.infer<typeof watcherSchema>;
