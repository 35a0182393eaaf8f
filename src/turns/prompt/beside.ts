import { section } from '../../platform/markdown/compose.js';
import type { Config } from '../../project/config/schema.js';
import { hasOutput, type Pipeline, type Stage } from '../../project/pipelines/schema.js';
import { isSetUpFor } from '../second-worktree.js';

/** Tells a stage in the second worktree what it cannot see there. */
export function besideSection(stage: Stage, { stages }: Pipeline, config: Config): string {
  const other = stages.find(({ name }) => name === stage.beside);
  if (!other) return '';
  const work = hasOutput(other, 'tests') ? 'The tests that it writes' : 'Its edits';
  const lacksSetup = !isSetUpFor(stage, config) && (config.setup_command || config.build_state.length > 0);
  return section(
    `## The ${other.name} works at the same time`,
    `It has a working folder of its own. ${work} are not in yours, so do not look for them, make them yourself or report them as missing. The engine joins your edits with its own afterwards.`,
    lacksSetup && 'No dependencies are installed in your working folder. Read the code, and install nothing.',
  );
}
