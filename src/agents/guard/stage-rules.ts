import { pathMatcher } from '../../platform/files/patterns.js';
import type { Stage } from '../../project/pipelines/schema.js';
import type { Plan } from '../../project/plan/plan.js';
import { scopeOf } from '../../project/stories/scope.js';
import type { GuardPolicy } from './policy.js';

type Rules = Pick<GuardPolicy, 'blocked' | 'open' | 'denyCommands' | 'suiteCommands' | 'selectionCommand'>;

/**
 * What the guard refuses in a stage. Edits outside the stage's area or the story's scope are let through here, and
 * judged after the turn.
 */
export function guardRulesFor(plan: Plan, stage: Stage): Rules {
  const { config } = plan;
  const { blocked, harness, documents } = scopeOf(plan);
  const added = [stage.guard, config.guard, config.stages[stage.name]?.guard].flatMap((rules) => rules ?? []);
  const closed = [...blocked, ...added.flatMap(({ deny_paths }) => deny_paths)];
  const isClosed = pathMatcher(closed);
  return {
    blocked: [...closed, ...harness],
    open: documents.filter((path) => !isClosed(path)),
    denyCommands: added.flatMap(({ deny_commands }) => deny_commands),
    suiteCommands: stage.may_run_suite ? [] : [config.test_command],
    selectionCommand: config.test_selection_command,
  };
}
