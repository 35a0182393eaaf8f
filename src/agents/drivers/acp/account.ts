import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../../platform/errors.js';
import type { Env } from '../../../platform/processes/variables.js';
import { digestOf, oneLine, printable, shellQuote } from '../../../platform/text.js';
import type { AgentConfig } from '../../../project/config/schema.js';
import type { Abilities, Account } from '../driver.js';
import { ask, findProgram, isInProject, withCause } from '../program.js';
import { errorKindOf } from './classify.js';
import { examination } from './invocation.js';
import { howToLogIn, knownAgent, nameOfAgent } from './known.js';
import { loginFor } from './login.js';
import { parseLine } from './stream.js';

/** This is asked before every turn, so it does not start the agent. `examine` does that, once for a run. */
export async function acpAccount({ command = [], model }: AgentConfig, env: Env, cwd: string): Promise<Account> {
  const [program = ''] = command;
  const known = knownAgent(command);
  if (!(await findProgram(program, env, cwd))) {
    throw new UserError(`${nameOfAgent(command)} was not found: there is no program ${shellQuote(program)}.`, {
      next: `Install it${known ? ` with \`${known.install}\`` : ''}, or correct the agent's command in .harness/config.yaml.`,
    });
  }
  const login = known && loginFor(known, env);
  return {
    // One agent may reach several providers, and a provider may limit each model by itself.
    key: `acp-${digestOf(JSON.stringify([command, model, login])).slice(0, 16)}`,
    payer: `the account that ${known?.name ?? shellQuote(program)} is logged in to`,
    subscription: login && known.settings.subscription?.test(login.settings),
  };
}

/** An agent writes files of its own where a conversation begins, so that is not in the person's checkout. */
async function openOnce(agent: AgentConfig, inherited: Env, checkout: string): ReturnType<typeof ask> {
  const folder = await mkdtemp(join(tmpdir(), 'storyrun-agent-'));
  const { argv, env } = examination(agent, inherited);
  return ask(argv, env, isInProject(agent.command, checkout) ? checkout : folder).finally(() =>
    rm(folder, { recursive: true, force: true }),
  );
}

/** Reads what the client printed for `examination`. Throws a UserError if the agent opened no conversation. */
export function abilitiesIn({ command = [] }: AgentConfig, stdout: string, stderr: string): Abilities {
  const lines = stdout.split('\n').map(parseLine);
  const opened = lines.find((line) => line?.type === 'opened');
  if (!opened) {
    const { failure } = lines.find((line) => line?.type === 'ended') ?? {};
    const name = nameOfAgent(command);
    if (failure && errorKindOf(failure) === 'login')
      throw new UserError(withCause(`${name} is not logged in`, failure.message), { next: howToLogIn(command) });
    const example = (knownAgent(command)?.command ?? ['gemini', '--acp']).join(', ');
    throw new UserError(withCause(`${name} did not open a conversation`, failure?.message ?? stderr), {
      next: `The agent's command must start it in its Agent Client Protocol mode, as [${example}] does.`,
    });
  }
  const lacks = [
    !opened.canResume && 'It cannot load a conversation, so after a pause it starts again from its files.',
    !opened.setsModel && 'It offers no choice of model, so leave `model` unset.',
    !opened.setsEffort && "It offers no choice of effort, so a stage's `effort` has no effect.",
    'It does not say how much of a limit is left, so capacity_reserve has no effect.',
    'The guard sees only the calls that it asks permission for.',
  ];
  return {
    name: oneLine(printable([opened.name, opened.version].filter(Boolean).join(' '))),
    model: opened.model && oneLine(printable(opened.model)),
    lacks: lacks.filter((lack) => lack !== false),
  };
}

/** A batch of many stories starts its agent once. */
const examined = new Map<string, Promise<Abilities>>();

export function examineAgent(agent: AgentConfig, env: Env, checkout: string): Promise<Abilities> {
  const key = JSON.stringify([agent.command, env]);
  if (!examined.has(key)) {
    const answer = openOnce(agent, env, checkout).then(({ stdout, why }) => abilitiesIn(agent, stdout, why));
    // A long-lived worker must see a login that was made since.
    answer.catch(() => examined.delete(key));
    examined.set(key, answer);
  }
  return examined.get(key) as Promise<Abilities>;
}
