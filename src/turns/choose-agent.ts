import type { StepContext } from '../run/steps/context.js';
import type { Wait } from '../agents/accounts/capacity.js';
import { driverFor } from '../agents/drivers/index.js';
import { treeEnv } from '../gates/trees/env.js';
import { UserError, messageOf } from '../platform/errors.js';
import { hasSandbox } from '../platform/sandbox/settings.js';
import type { Stage } from '../project/pipelines/schema.js';
import type { Outcome } from '../run/state/events.js';
import type { StepOf } from '../run/state/steps.js';
import { choicesFor, describeAgent, takeoverAt, type AgentChoice } from '../run/transitions/fallback.js';
import type { Pass } from './accounts.js';
import type { TurnContext } from './context.js';

export interface Admitted extends AgentChoice, Pass {
  account: string;
  subscription?: boolean;
}

type Waiting = Wait & Pick<Admitted, 'account' | 'subscription'>;

/**
 * Asks whether this agent's account may start a turn. `known` is the answer of an account that was just asked, and is
 * reused if it is the same account.
 */
async function askAccount(
  context: StepContext & Pick<TurnContext, 'accounts'>,
  choice: AgentChoice,
  known?: Waiting,
): Promise<Admitted | Waiting | { kind: 'refused'; message: string }> {
  // The CLI runs outside the sandbox here, so it must not run in a folder where an agent may have left settings for it.
  const askedIn = hasSandbox(context.config) ? context.project.root : context.workspace.worktreeDir;
  const account = await driverFor(choice.agent)
    .account(choice.agent, treeEnv(context, 'worktree'), askedIn)
    .catch((error: unknown) => (error instanceof UserError ? error : Promise.reject(error)));
  if (account instanceof UserError) return { kind: 'refused', message: messageOf(account) };
  if (account.key === known?.account) return known;
  const answer = await context.accounts.enter(account.key, context.state, context.config);
  return { ...answer, ...choice, account: account.key, subscription: account.subscription };
}

/** Finds the agent that may take this turn now, or says why none may. */
export async function chooseAgent(
  context: StepContext & Pick<TurnContext, 'accounts'>,
  step: StepOf<'turn'>,
  stage: Stage,
): Promise<Admitted | Outcome> {
  const [own, fallback] = choicesFor(context.config, stage);
  // The fallback agent finishes a turn that it began, since its conversation is paid for. After `resume`, the stage's
  // own agent is tried first.
  const goingOn =
    fallback && step.resumes?.by?.fallback && !context.state.insist ? await askAccount(context, fallback) : undefined;
  if (goingOn?.kind === 'pass') return goingOn;

  const wait = await askAccount(context, own);
  if (wait.kind === 'pass') return wait;
  if (wait.kind === 'refused') return { type: 'broke', code: 'login', message: wait.message };
  const heldBack = (until: number, more = ''): Outcome => ({
    type: 'held-back',
    code: wait.code,
    message: `${wait.message} ${more}`.trim(),
    until: Math.min(wait.until, until),
  });
  if (!fallback) return heldBack(Infinity);

  const due = takeoverAt(wait, context.config);
  if (due > Date.now())
    return heldBack(due, wait.isCertain ? '' : `The fallback agent takes over at ${new Date(due).toISOString()}.`);
  const other = goingOn ?? (await askAccount(context, fallback, wait));
  if (other.kind === 'refused') return heldBack(Infinity, `The fallback agent cannot start: ${other.message}`);
  if (other.kind === 'wait') return heldBack(other.until, 'The fallback agent has no capacity either.');
  await context.step.note(
    `The ${stage.name}'s own agent has no capacity, so its turn goes to ${describeAgent(other.by)}`,
  );
  return other;
}
