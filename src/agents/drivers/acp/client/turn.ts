// One turn: its prompt, the guard's answers, and the follow-up prompts that stand in for the other drivers' hooks.
import { setTimeout as sleep } from 'node:timers/promises';
import type * as acp from '@agentclientprotocol/sdk/unstable';
import { oneLine } from '../../../../platform/text.js';
import type { Tokens } from '../../../accounts/tokens.js';
import { errorKindOf } from '../classify.js';
import type { Failure, Line, TurnTask } from '../stream.js';
import { Activity } from './activity.js';
import { AgentFailure, type Agent } from './agent.js';
import { describeCall, refusalOf, runHook } from './calls.js';
import { configure, openSession, type Session } from './session.js';

/** The job's supervisor waits a little longer than this before it kills. */
const CANCEL_MS = 900;
const HEARTBEAT_MS = 30_000;
/** How long an agent may try a throttled request again by itself. Longer waits belong to the workflow. */
const RETRY_MS = 20_000;
const MAX_REFUSAL_PROMPTS = 20;

/** Some agents count cached tokens as part of the input, and some beside it. The total shows which. */
export function tokensIn(usage: acp.Usage): Tokens {
  const cached = usage.cachedReadTokens ?? 0;
  const beside = cached + (usage.cachedWriteTokens ?? 0);
  const isBeside = usage.totalTokens >= usage.inputTokens + usage.outputTokens + beside;
  const input = usage.inputTokens + (isBeside ? beside : 0);
  return { input, cached, output: usage.outputTokens + (usage.thoughtTokens ?? 0) };
}

export class Turn {
  private readonly activity: Activity;
  private session: Session | undefined;
  /** The protocol gives a refusal no reason, so the reasons are sent in the next prompt. */
  private readonly untold: string[] = [];
  private refusalPrompts = 0;
  /** Why the client has cancelled the prompt: a stop reason, or an error that the agent only logged. */
  private cause: string | Failure | undefined;
  private giveUp = (): void => {};
  private retrying: NodeJS.Timeout | undefined;

  constructor(
    private readonly agent: Agent,
    private readonly task: TurnTask,
    private readonly print: (line: Line) => void,
  ) {
    this.activity = new Activity(print);
  }

  /** Begins a conversation, or takes up the one with `id`. Returns its id. */
  async open(id: string | undefined): Promise<string> {
    const { agent, task } = this;
    // An agent that loads a conversation replays it, so updates are followed only afterwards.
    const session = await openSession(agent, task, id);
    await configure(agent, session, task);
    this.session = session;
    this.print(session.opened);
    if (session.opened.canResume) this.print({ type: 'resumable', conversation: session.sessionId });
    agent.onUpdate = (update) => this.update(update);
    agent.onPermission = (request) => this.permit(request);
    agent.onLoggedError = (message) => this.loggedError({ during: 'prompt', message });
    setInterval(() => this.activity.isWorking(task.commandTimeoutMs) && this.print({ type: 'alive' }), HEARTBEAT_MS);
    return session.sessionId;
  }

  /** Sends a prompt and its follow-ups. Returns the last stop reason. */
  async take(first: string): Promise<string> {
    for (let text: string | undefined = first; text !== undefined; text = await this.followUp()) {
      const stop = await this.prompt(text);
      if (stop !== 'end_turn') return stop;
    }
    return 'end_turn';
  }

  cancel(cause: string | Failure): void {
    this.cause ??= cause;
    const { sessionId } = this.session ?? {};
    if (sessionId) this.agent.ask('prompt', (peer) => peer.notify('session/cancel', { sessionId })).catch(() => {});
    void sleep(CANCEL_MS).then(this.giveUp);
  }

  /** Lets the person go on after a prompt that was cancelled. */
  forgetCancel(): void {
    this.cause = undefined;
  }

  private async prompt(text: string): Promise<string> {
    const params = { sessionId: this.session?.sessionId ?? '', prompt: [{ type: 'text' as const, text }] };
    const givenUp = new Promise<undefined>((resolve) => (this.giveUp = () => resolve(undefined)));
    const answer = this.cause
      ? undefined
      : await Promise.race([
          this.agent.ask<acp.PromptResponse>('prompt', (peer) => peer.request('session/prompt', params)),
          givenUp,
        ])
          .catch((error: unknown) => (this.cause ? undefined : Promise.reject(error)))
          .finally(() => this.endPrompt());
    if (answer?.usage) this.print({ type: 'tokens', ...tokensIn(answer.usage) });
    // An agent reports its cost as it ends, so work that passes the cap only then is finished all the same.
    if (!this.cause || (this.cause === 'over_budget' && answer?.stopReason === 'end_turn'))
      return answer?.stopReason ?? 'cancelled';
    if (typeof this.cause === 'string') return this.cause;
    throw new AgentFailure(this.cause);
  }

  private endPrompt(): void {
    this.stopWaiting();
    this.activity.end();
  }

  private async followUp(): Promise<string | undefined> {
    const refused = this.untold.splice(0);
    if (refused.length > 0 && this.refusalPrompts++ < MAX_REFUSAL_PROMPTS) {
      const advice = 'No person cancelled them. Go on with your work in another way, or stop if it is done.';
      return [`These calls did not run. ${advice}`, ...refused].join('\n\n');
    }
    const { code, said } = await runHook(this.task.hooks.turnEnd, {});
    if (code !== 2) return undefined;
    this.activity.notice(`Sent back to work: ${said}`);
    return said;
  }

  private update(update: acp.SessionUpdate): void {
    if (/^(agent_|tool_call$)/.test(update.sessionUpdate)) this.stopWaiting();
    this.print({ type: 'alive' });
    this.activity.update(update);
    if (update.sessionUpdate !== 'usage_update' || update.cost?.currency !== 'USD') return;
    const { conversation, maxCostUsd = Infinity } = this.task;
    this.print({ type: 'cost', usd: update.cost.amount });
    if (update.cost.amount - conversation.countedUsd >= maxCostUsd) this.cancel('over_budget');
  }

  private async permit({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionOutcome> {
    const call = this.activity.asked(toolCall);
    const refusal = await refusalOf(call, this.task);
    if (refusal) {
      this.activity.notice(`Refused: ${refusal}`);
      this.untold.push(`${oneLine(Object.values(describeCall(call)).join(': '), 500)}\n${refusal}`);
    }
    // After `allow_always` the agent would ask no more, so that is taken only when nothing else allows the call.
    const kinds = refusal ? ['reject_once'] : ['allow_once', 'allow_always'];
    const [option] = kinds.flatMap((kind) => options.filter((each) => each.kind === kind));
    return option && !this.cause ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
  }

  private loggedError(failure: Failure): void {
    const kind = errorKindOf(failure);
    this.activity.notice(`The model's request failed: ${failure.message}`);
    if (kind === 'limit' || kind === 'credit') this.cancel(failure);
    else if (kind === 'throttle' || kind === 'network')
      this.retrying ??= setTimeout(() => this.cancel(failure), RETRY_MS);
  }

  private stopWaiting(): void {
    clearTimeout(this.retrying);
    this.retrying = undefined;
  }
}
