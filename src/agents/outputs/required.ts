import type { Output, Stage } from '../../project/pipelines/schema.js';
import type { DraftRules } from '../../project/plan/plan.js';

/** All that is needed to judge a turn's outputs. The engine, the turn-end hook and `storyrun check` share it. */
export interface RequiredOutputs {
  format: 1;
  outputs: Output[];
  criteria: number;
  /** How many of the last criteria an output may leave out. They are then shown as unproven. */
  requests?: number;
  categories: string[];
  pipelines: string[];
  /** The rules for an output that is a planned story. */
  terms?: DraftRules;
  /** The runs that an analysis may cite. */
  runs?: { id: string; failures: number }[];
  /** The ids of the changed expectations that a passing verdict must tie to criteria. */
  ties?: string[];
  maxSprints?: number;
  scores?: Stage['scores'];
}
