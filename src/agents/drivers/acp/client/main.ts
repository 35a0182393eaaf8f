// Usage: `node main.js TASK AGENT...`, with the prompt on stdin. It is the agent's client for one turn. It runs inside
// the turn's job, so the turn needs no worker, and its stdout is the whole record of it.
import { text } from 'node:stream/consumers';
import { howToLogIn } from '../known.js';
import type { Line, LineOf, Task } from '../stream.js';
import { Agent, AgentFailure } from './agent.js';
import { openSession } from './session.js';
import { converse, showOnTerminal } from './terminal.js';
import { Turn } from './turn.js';

const [, , given = '', ...command] = process.argv;
const task = JSON.parse(given) as Task;
const terminal = task.kind === 'turn' ? task.terminal : undefined;
const print = terminal ? showOnTerminal : (line: Line): void => void process.stdout.write(`${JSON.stringify(line)}\n`);
const agent = new Agent(command, Boolean(terminal));

async function work(): Promise<string> {
  if (task.kind === 'examine') {
    print((await openSession(agent)).opened);
    return 'end_turn';
  }
  const turn = new Turn(agent, task, print);
  if (terminal) return converse(turn, task.conversation, terminal);
  // The job is being stopped. The agent gets a moment to save its conversation and to report what it spent.
  for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => turn.cancel('cancelled'));
  const prompt = await text(process.stdin);
  await turn.open(task.conversation.resume ? task.conversation.id : undefined);
  return turn.take(prompt);
}

const ended = await work().then(
  (stop): LineOf<'ended'> => ({ type: 'ended', stop }),
  (error: unknown): LineOf<'ended'> => {
    if (!(error instanceof AgentFailure)) throw error;
    return { type: 'ended', failure: error.failure, next: howToLogIn(command) };
  },
);
print(ended);
const signal = await agent.close();
await new Promise((resolve) => process.stdout.write('', resolve));
// The engine tells by the signal whether the agent failed or was killed from outside.
if (signal && ended.failure) process.removeAllListeners(signal).kill(process.pid, signal);
process.exit(ended.failure ? 1 : 0);
