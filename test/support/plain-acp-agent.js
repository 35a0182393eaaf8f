// An agent on the protocol's SDK that storyrun has no entry for, and that has none of the optional abilities. It is
// logged in if ~/.plain/login.json exists and PLAIN_REGION is set. Its prompt is the name of what it should do.
import { existsSync } from 'node:fs';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';

const { HOME, PLAIN_REGION, PLAIN_TOKEN = '' } = process.env;

async function prompt({ params: { sessionId, prompt }, client }) {
  const update = (update) => client.notify('session/update', { sessionId, update });
  const say = (text) => update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
  const call = (toolCallId, status, more) =>
    update({ sessionUpdate: 'tool_call', toolCallId, title: toolCallId, status, ...more });
  const [{ text }] = prompt;
  if (text === 'crash') {
    console.error('Out of cheese.');
    process.exit(3);
  }
  if (text === 'spell') for (const letter of `It is ${PLAIN_TOKEN}.`) await say(letter);
  if (text === 'overlap') {
    const saying = (text) => ({ content: [{ type: 'content', content: { type: 'text', text } }] });
    await call('slow', 'in_progress', { kind: 'execute' });
    await call('quick', 'completed', { kind: 'edit', ...saying('second') });
    await call('slow', 'failed', saying('first'));
  }
  if (text === 'spend') {
    await say('Working.');
    await update({ sessionUpdate: 'usage_update', used: 1, size: 9, cost: { amount: 3, currency: 'USD' } });
    await new Promise(() => {});
  }
  return { stopReason: text === 'refuse' ? 'refusal' : 'end_turn' };
}

console.log('Welcome to the plain agent.');
acp
  .agent({ name: 'plain' })
  .onRequest('initialize', () => ({
    protocolVersion: acp.PROTOCOL_VERSION,
    agentInfo: { name: 'Plain', version: '2' },
  }))
  .onRequest('session/new', () => {
    if (!existsSync(`${HOME}/.plain/login.json`) || !PLAIN_REGION) throw acp.RequestError.authRequired();
    return { sessionId: 'one' };
  })
  .onRequest('session/prompt', prompt)
  .connect(acp.ndJsonStream(Writable.toWeb(process.stdout), Readable.toWeb(process.stdin)));
