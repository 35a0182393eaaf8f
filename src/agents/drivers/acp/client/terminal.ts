// A plain conversation with the person. Over the protocol an agent has no interface of its own.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
import colors from 'picocolors';
import { oneLine, printable } from '../../../../platform/text.js';
import type { Line, TurnTask } from '../stream.js';
import { AgentFailure } from './agent.js';
import type { Turn } from './turn.js';

export function showOnTerminal(line: Line): void {
  const show = (text: string): void => void process.stdout.write(`${text}\n`);
  if (line.type === 'said') show(`\n${printable(line.text).trim()}\n`);
  if (line.type === 'action') show(colors.dim(oneLine(printable(`${line.tool} ${line.detail}`))));
  if (line.type === 'notice') show(colors.yellow(printable(line.text)));
  if (line.type === 'ended' && line.failure) show(colors.red(printable(line.failure.message)));
}

const failureIn = (error: unknown): AgentFailure['failure'] | undefined =>
  error instanceof AgentFailure ? error.failure : undefined;

export async function converse(
  turn: Turn,
  { resume }: TurnTask['conversation'],
  { promptFile, idFile, opening, skillsDir }: NonNullable<TurnTask['terminal']>,
): Promise<string> {
  const earlier = resume && existsSync(idFile) ? readFileSync(idFile, 'utf8') : undefined;
  const id = await turn
    .open(earlier)
    .catch((error: unknown) => (failureIn(error)?.during === 'load' ? turn.open(undefined) : Promise.reject(error)));
  writeFileSync(idFile, id);
  // The protocol has no system prompt, so the role goes before the first message.
  let role: string | undefined = readFileSync(promptFile, 'utf8');
  if (skillsDir) role += `\nYour skills are the SKILL.md files under ${skillsDir}. Read one when it fits.`;

  let isBusy = false;
  async function send(message: string): Promise<void> {
    const text = role === undefined ? message : `${role}\n\nThe person says:\n\n${message}`;
    [role, isBusy] = [undefined, true];
    turn.forgetCancel();
    await turn.take(text).catch((error: unknown) => {
      const failure = failureIn(error);
      if (failure?.during !== 'prompt') throw error;
      showOnTerminal({ type: 'ended', failure });
    });
    isBusy = false;
  }

  const input = createInterface({ input: process.stdin, output: process.stdout, prompt: '> ' });
  input.on('SIGINT', () => (isBusy ? turn.cancel('cancelled') : input.close()));
  // Lines that are typed while the agent works wait here.
  const lines = input[Symbol.asyncIterator]();
  if (opening) await send(opening);
  input.prompt();
  for await (const line of lines) {
    if (line.trim() === '/exit') break;
    if (line.trim()) await send(line);
    input.prompt();
  }
  input.close();
  return 'end_turn';
}
