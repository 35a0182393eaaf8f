// Turns the agent's stream of updates into whole lines. Text arrives in fragments, and a secret that was printed in
// fragments could not be masked.
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk/unstable';
import type { Line } from '../stream.js';
import { describeCall, isWriting } from './calls.js';

const MAX_TEXT = 100_000;

interface Call extends ToolCallUpdate {
  shownAt?: number;
  wasAsked?: boolean;
}

/** A long text is cut at a line's end, so that no half of a secret remains. */
const bounded = (text: string): string =>
  text.length > MAX_TEXT ? text.slice(0, text.lastIndexOf('\n', MAX_TEXT) + 1) : text;

const isOver = ({ status }: Call): boolean => status === 'completed' || status === 'failed';

const outputOf = ({ content }: Call): string =>
  (content ?? [])
    .flatMap((part) => (part.type === 'content' && part.content.type === 'text' ? part.content.text : []))
    .join('\n');

export class Activity {
  private text = '';
  private readonly calls = new Map<string, Call>();
  /** The calls that await their result, which is printed in the order of the actions. */
  private readonly shown: Call[] = [];
  private warnedOfUnasked = false;

  constructor(private readonly print: (line: Line) => void) {}

  update(update: SessionUpdate): void {
    if (update.sessionUpdate === 'agent_message_chunk') {
      if (update.content.type === 'text') this.text += update.content.text;
    } else if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') {
      this.flushText();
      const call = this.merge(update);
      // A pending call may not have its input yet.
      if (call.status && call.status !== 'pending') this.show(call);
      this.flushResults();
    } else if (update.sessionUpdate === 'notice')
      this.notice([update.title, update.description].filter(Boolean).join(': '));
  }

  /** Returns all that is known of a call that the agent asks permission for. */
  asked(update: ToolCallUpdate): ToolCallUpdate {
    const call = Object.assign(this.merge(update), { wasAsked: true });
    this.flushText();
    this.show(call);
    return { ...call };
  }

  notice(text: string): void {
    this.flushText();
    this.print({ type: 'notice', text });
  }

  /** Whether a call that began less than `ms` ago is still running. */
  isWorking(ms: number): boolean {
    return this.shown.some((call) => !isOver(call) && Date.now() - (call.shownAt ?? 0) < ms);
  }

  /** Prints what is left once a prompt has ended. */
  end(): void {
    for (const call of this.shown) if (!isOver(call)) call.status = 'failed';
    this.flushResults();
    this.flushText();
    this.calls.clear();
  }

  private merge(update: ToolCallUpdate): Call {
    const call = this.calls.get(update.toolCallId) ?? { toolCallId: update.toolCallId };
    const { rawInput } = call;
    Object.assign(call, Object.fromEntries(Object.entries(update).filter(([, value]) => (value ?? null) !== null)));
    // A request for permission may repeat only part of the input, and leave out the command's folder.
    if (rawInput && typeof call.rawInput === 'object') call.rawInput = { ...rawInput, ...call.rawInput };
    this.calls.set(call.toolCallId, call);
    return call;
  }

  private show(call: Call): void {
    if (call.shownAt) return;
    call.shownAt = Date.now();
    this.shown.push(call);
    const { tool, detail } = describeCall(call);
    this.print({ type: 'action', tool, detail: bounded(detail) });
  }

  private flushText(): void {
    if (this.text.trim()) this.print({ type: 'said', text: bounded(this.text) });
    this.text = '';
  }

  private flushResults(): void {
    while (this.shown[0] && isOver(this.shown[0])) {
      const call = this.shown.shift() as Call;
      this.print({ type: 'result', text: bounded(outputOf(call)), failed: call.status === 'failed' });
      if (this.warnedOfUnasked || call.wasAsked || call.status === 'failed' || !isWriting(call)) continue;
      this.warnedOfUnasked = true;
      this.notice('The agent changed a file without asking, so the guard did not see that call.');
    }
  }
}
