// The one check of a request. The workflow's validator applies it, and a command does before it prepares anything.
import { UserError } from '../../platform/errors.js';
import { quoted, suggest } from '../../platform/yaml/problem.js';
import type { Plan } from '../../project/plan/plan.js';
import type { Resumption } from '../handle/remote-requests.js';
import type { AnyRequest } from '../protocol.js';
import { hasPassed } from '../state/build.js';
import type { Round } from '../state/records.js';
import { nextRound } from '../state/rounds.js';
import type { RunState } from '../state/state.js';
import { holdOf, statusOf } from '../state/status.js';
import { adviceFor } from '../view/advice.js';
import { activeWriters } from './schedule.js';

type Asked = Pick<AnyRequest, 'type'> &
  Resumption & { changes?: string | string[]; rework?: boolean; round?: Pick<Round, 'number'> };

const refusal = (message: string, next?: string): UserError => new UserError(message, { next });

/** `plan` is the one that the run would go on under, once that is known. */
export function refusalOf(state: RunState, request: Asked, plan?: Plan): UserError | undefined {
  const { id, completed, refresh } = state;
  const [status, where] = [statusOf(state), `\`storyrun status ${id}\` says where it stands.`];
  if (request.round && request.round.number !== nextRound(state))
    return refusal(`Round ${request.round.number} of ${id} has been started already.`);
  switch (request.type) {
    case 'reopen':
      if (state.kind !== 'story') {
        const again = 'Give the command that started it again.';
        const next = state.build ? `\`storyrun build GOAL --base ${state.branch}\` builds on its work.` : again;
        return refusal(`${id} is not a story, so it cannot be reopened.`, next);
      }
      if (completed) return plan && refusalOfReopening(state, request, plan);
      return refusal(
        `${id} is ${status}, and only a completed story can be reopened.`,
        `\`storyrun steer ${id} TEXT\` gives its agents a message.`,
      );
    case 'refresh':
      if (state.kind !== 'story') {
        const next = state.build && `Merge ${state.baseRef} into ${state.branch} with git.`;
        return refusal(`${id} is not a story, so it cannot be refreshed.`, next);
      }
      return completed ? undefined : refusal(`${id} is ${status}, and only a completed story can be refreshed.`, where);
    case 'abort-refresh':
      if (!refresh) return refusal(`${id} has no refresh to give up.`);
      if (holdOf(state)) return undefined;
      return refusal(`The refresh of ${id} is still running.`, `\`storyrun cancel ${id}\` stops it.`);
    case 'approve':
      return status === 'waiting' ? undefined : refusal(`${id} is ${status}, and waits for no approval.`, where);
    case 'bind':
      return undefined;
    case 'resume':
    case 'run':
      return completed ? refusalOfCompleted(state, 'resume') : refusalOfResume(state, request, plan);
    default:
      return completed ? refusalOfCompleted(state, request.type) : undefined;
  }
}

export function refuse(...request: Parameters<typeof refusalOf>): void {
  const error = refusalOf(...request);
  if (error) throw error;
}

const refusalOfCompleted = ({ id, kind }: RunState, verb: string): UserError =>
  refusal(
    `${id} is already completed, so there is nothing to ${verb}.`,
    kind === 'story'
      ? `\`storyrun reopen ${id} --note TEXT\` sends it back for more work.`
      : `\`storyrun report ${id}\` shows the result.`,
  );

function refusalOfReopening(state: RunState, { stage, rework }: Asked, plan: Plan): UserError | undefined {
  const writers = activeWriters(state, plan).map(({ name }) => name);
  if (stage === undefined || stage === writers[0]) return undefined;
  if (!writers.includes(stage))
    return refusal(`${state.id} has no stage ${quoted(stage)} that may write.`, suggest(stage, writers));
  // The stages that are left out would never see the new text, and their tests are cited by the old numbers.
  if (rework)
    return refusal(
      `${state.id} now asks for different work, so it cannot begin at the ${stage}.`,
      'Leave --stage out.',
    );
  return undefined;
}

function refusalOfResume(state: RunState, { stage, skip, changes }: Asked, plan?: Plan): UserError | undefined {
  const { id, kind, hold, build } = state;
  const goOn = state.pool ? `\`storyrun run --pool ${id}\`` : 'resume';
  const stopFirst = `\`storyrun pause ${id} --now\` stops it; then ${goOn}.`;
  if (!hold && stage !== undefined) return refusal(`${id} is running, so it cannot enter at another stage.`, stopFirst);
  if (!hold)
    return changes?.length ? refusal(`${id} is running, so it cannot take up a change.`, stopFirst) : undefined;
  if (hold.status === 'waiting') return refusal(`${id} waits for an approval.`, adviceFor(state, hold));
  if (build?.phase === 'end' && !hasPassed(build))
    return refusal(`${id} has no sprint left to try.`, adviceFor(state, { ...hold, code: 'build_failed' }));
  if (stage !== undefined && kind !== 'story')
    return refusal(`${id} is not a story, so it has no stage to enter at.`, 'Leave --stage out.');
  if (skip && build?.phase !== 'exhausted')
    return refusal(`${id} has no sprint that is out of attempts.`, 'Leave --skip out.');
  if (!plan) return undefined;

  const stages = plan.pipeline.stages.map(({ name }) => name);
  if (stage !== undefined && !stages.includes(stage))
    return refusal(`The ${plan.pipeline.name} pipeline has no stage ${quoted(stage)}.`, suggest(stage, stages));
  if (changes && !holdOf(state) && (changes.length > 0 || stage !== undefined))
    return refusal(`${id} has not stopped yet, and its running step cannot take up a change.`, stopFirst);
  return undefined;
}
