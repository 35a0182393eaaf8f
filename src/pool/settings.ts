import { z } from 'zod';

const url = z.string().regex(/^(\/|\w[^\s]*:)/, "a repository's URL, or an absolute path");

/** `pool.yaml` in a worker's home. */
export const poolSettingsSchema = z.strictObject({
  format: z.literal(1).default(1),
  repositories: z.array(url),
  slots: z.int().min(1).default(2),
  takeover_seconds: z.number().min(1).default(300),
  name: z
    .string()
    .regex(/^[\w.-]{1,64}$/, 'up to 64 letters, digits, dots and dashes')
    .optional(),
});

export type PoolSettings = z.infer<typeof poolSettingsSchema>;
