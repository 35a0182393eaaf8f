import { CURE_LEAD } from '../../gates/proof.js';
import { bullets, paragraphs, section } from '../../platform/markdown/compose.js';
import { code, fenced, inline } from '../../platform/markdown/escape.js';
import { prose } from '../../platform/markdown/parse.js';
import { plural } from '../../platform/text.js';
import { costOf, describeCost } from '../../run/state/cost.js';
import type { RunState } from '../../run/state/state.js';
import { stageOf } from '../../run/state/status.js';
import { adviceFor } from '../../run/view/advice.js';

/**
 * Renders `escalation.md`: why a run waits for a person, and what they can do. It is never committed, so it may hold
 * local paths.
 */
export function escalationOf(state: RunState): string {
  const { id, hold, guidance, proof, where } = state;
  if (!hold) return `# ${inline(id)} is not waiting for anyone\n`;
  const stage = stageOf(state);
  const red = proof?.gates.filter(({ status }) => status === 'red') ?? [];
  const issues = guidance?.issues.map(
    ({ location, problem, required }) => `${code(location)}: ${inline(problem)} **Required:** ${inline(required)}`,
  );
  return `${paragraphs(
    `# ${inline(id)} is ${hold.status}${stage ? ` at ${stage}` : ''}`,
    inline(state.title),
    section('## What is wrong', prose(hold.message), hold.details?.length ? fenced(hold.details.join('\n')) : ''),
    section(
      '## What to do next',
      inline(adviceFor(state, hold)),
      hold.cure && paragraphs(CURE_LEAD, fenced(hold.cure, 'yaml')),
    ),
    section(`## Open points for the ${guidance?.stage}`, bullets(issues ?? [])),
    section(
      '## Red gates',
      ...red.flatMap(({ gate, summary, evidence, log }) => [
        `**${gate}.** ${inline(summary)}`,
        evidence.length > 0 && fenced(evidence.join('\n')),
        log && `Full output: ${code(log)}`,
      ]),
    ),
    section(
      '## Earlier attempts',
      bullets(
        state.retries.map(
          (retry) => `Attempt ${retry.attempt} went back to the ${retry.stage}: ${inline(retry.reason)}`,
        ),
      ),
    ),
    section(
      '## Where the work is',
      bullets([
        ...(state.published ? [`Branch: ${code(state.branch)} at ${code(state.published.slice(0, 12))}`] : []),
        `Worktree: ${code(where.worktree)}`,
        `Record: ${code(where.record)}`,
        `Cost: ${describeCost(costOf(state.turns))}, for ${plural(state.turns.length, 'turn')}`,
        `Reason code: ${code(hold.code)}`,
      ]),
    ),
  )}\n`;
}
