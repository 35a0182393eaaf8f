import type { Proposal } from '../../agents/outputs/analysis.js';

/** Introduces a proposal. It warns about a new prompt file, since that replaces the stage's whole prompt. */
export const leadOf = (target: Proposal['target'], path: string): string =>
  `Proposed for ${target}, in ${path}${target === 'prompts' ? ' (if it is new, begin it as a copy of the shipped prompt)' : ''}:`;
