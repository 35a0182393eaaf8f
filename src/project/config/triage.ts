import { z } from 'zod';

export const CATEGORIES = [
  'correctness',
  'robustness',
  'security',
  'performance',
  'coverage-gap',
  'docs-drift',
  'standards-drift',
  'cross-path-parity',
  'structural-duplication',
  'complexity',
  'feature',
  'refactor',
] as const;
export const levelSchema = z.enum(['low', 'medium', 'high']);
export const severitySchema = z.int().min(1).max(3);

export const triageSchema = z
  .array(
    z.strictObject({
      category: z.enum(CATEGORIES).optional(),
      severity: severitySchema.optional(),
      confidence: levelSchema.optional(),
      column: z.string().trim().min(1),
    }),
  )
  .default([{ severity: 3, column: 'Urgent' }, { confidence: 'high', column: 'Ready' }, { column: 'Needs a look' }]);
