import { cleanPattern, pathMatcher } from '../platform/files/patterns.js';
import { listPaths } from '../platform/text.js';
import { needsOf, type Graph } from '../project/stories/graph.js';
import { pathsIn } from '../project/stories/path-entry.js';
import type { Story } from '../project/stories/schema.js';

const MAX_WARNINGS = 10;

/**
 * Returns the files that the story's plan names. Without such a list it falls back to the scope, which is far coarser.
 */
export function plannedPaths({ technical_plan: plan, scope }: Story): string[] {
  const files = typeof plan === 'object' ? (plan.likely_file_changes ?? []).map(({ file }) => file) : [];
  return pathsIn(files.length > 0 ? files : scope?.modify).map(cleanPattern);
}

/**
 * Warns of stories that plan to change the same paths while neither is built on the other. At least one of them must be
 * in `starting`.
 */
export function overlapWarnings(stories: Story[], starting: ReadonlySet<string>): string[] {
  const graph: Graph = new Map(stories.map(({ story, depends_on = [] }) => [story.id, depends_on]));
  const planners = stories
    .map((story) => ({ id: story.story.id, paths: plannedPaths(story) }))
    .filter(({ paths }) => paths.length > 0)
    .map(({ id, paths }) => ({ id, paths, plans: pathMatcher(paths), needs: new Set(needsOf(graph, id)) }));

  const pathsByGroup = new Map<string, string[]>();
  for (const path of new Set(planners.flatMap(({ paths }) => paths))) {
    const sharing = planners.filter(({ plans }) => plans(path));
    const ids = sharing
      .filter((one) =>
        sharing.some(
          (other) =>
            other !== one &&
            !one.needs.has(other.id) &&
            !other.needs.has(one.id) &&
            (starting.has(one.id) || starting.has(other.id)),
        ),
      )
      .map(({ id }) => id);
    const group = listPaths(ids, 8);
    if (ids.length > 0) pathsByGroup.set(group, [...(pathsByGroup.get(group) ?? []), path]);
  }
  const warnings = [...pathsByGroup].map(
    ([group, paths]) =>
      `${group} overlap: each plans to change ${listPaths(paths)}, so their branches may conflict. depends_on builds one on another.`,
  );
  const more = warnings.length - MAX_WARNINGS;
  return more > 0 ? [...warnings.slice(0, MAX_WARNINGS), `${more} more groups of stories overlap.`] : warnings;
}
