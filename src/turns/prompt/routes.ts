import { bullets, code, section } from '../../platform/markdown/compose.js';
import { plural } from '../../platform/text.js';
import type { Pipeline } from '../../project/pipelines/schema.js';

export function routesSection(routes: Pipeline['routes'], left: { retries: number; widenings: number }): string {
  return section(
    '## Where a failed verdict goes',
    'Its `category` names the stage that works next. Of several, choose the earliest.',
    bullets(Object.entries(routes).map(([name, { stage, when }]) => `${code(name)}, to the ${stage}: ${when}`)),
    left.retries > 0
      ? `The run has ${plural(left.retries, 'retry', 'retries')} left.`
      : 'No retry is left, so a failure goes to the person. That is no reason to pass.',
    left.widenings > 0 &&
      `If the story needs a file that is merely outside its scope, fail with that file in \`extend_scope\`. A \`fix\` that needs one needs an entry there too. You may open ${plural(left.widenings, 'more file')}, each by its exact path. No folder, glob or closed path can be opened.`,
  );
}
