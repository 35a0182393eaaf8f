import { pathsOf } from '../../platform/git/change.js';
import { plural } from '../../platform/text.js';
import { RESTRICTIONS, rulesOf, suggestScope, scopeOf } from '../../project/stories/scope.js';
import { MAX_LISTED_PATHS, gateResult } from '../evidence.js';
import type { CommitGate } from '../gate.js';

/** Judges the commit itself, and not the agents' edits, so that it also sees what a commit hook has added. */
export const scopeGate: CommitGate = {
  kind: 'commit',
  name: 'scope',
  rule: 'nothing closed or outside the scope has changed',
  ruleWithoutScope: 'nothing has changed that no stage may change',

  judge({ ownChanges, plan, widenings }) {
    const rules = rulesOf(scopeOf(plan, widenings));
    const closed = ownChanges.flatMap(({ path }) => {
      const closure = rules.restrictionOf(path);
      return closure ? [{ path, closure }] : [];
    });
    if (closed.length === 0)
      return gateResult('scope', 'green', 'The commit changes only files that this work may change.');
    const outside = pathsOf(closed.filter(({ closure }) => closure === 'outside'));
    return {
      gate: 'scope',
      status: 'red',
      summary: `The commit changes ${plural(closed.length, 'path')} that this work may not change.`,
      evidence: closed.slice(0, MAX_LISTED_PATHS).map(({ path, closure }) => `${path} is ${RESTRICTIONS[closure]}`),
      cure: suggestScope(plan, outside.slice(0, MAX_LISTED_PATHS)),
    };
  },
};
