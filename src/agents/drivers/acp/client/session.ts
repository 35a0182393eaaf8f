// Opens a conversation, and sets its model and effort.
import { setTimeout as sleep } from 'node:timers/promises';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { listPaths } from '../../../../platform/text.js';
import type { LineOf, TurnTask } from '../stream.js';
import { AgentFailure, type Agent } from './agent.js';

const START_MS = 50_000;
const EFFORTS = ['low', 'medium', 'high', 'xhigh', 'max'];

/** `models` is from an earlier draft of the protocol, which some agents still use in place of a config option. */
type Offered = acp.LoadSessionResponse & { models?: { currentModelId?: string } | null };
type Select = Extract<acp.SessionConfigOption, { type: 'select' }>;

export interface Session {
  sessionId: string;
  offered: Offered;
  opened: LineOf<'opened'>;
}

const selectFor = (category: string, { configOptions }: Offered): Select | undefined =>
  configOptions?.find((option): option is Select => option.type === 'select' && option.category === category);

const valuesOf = ({ options }: Select): string[] =>
  options.flatMap((option) => ('options' in option ? option.options : [option])).map(({ value }) => value);

async function initialize(agent: Agent): Promise<acp.InitializeResponse> {
  const silence = sleep(START_MS, undefined, { ref: false });
  // The agent keeps its own tools for files and commands, so the client offers none.
  const answer = await agent.ask('start', (peer) =>
    Promise.race([
      peer.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities: {} }),
      silence,
    ]),
  );
  if (answer?.protocolVersion === acp.PROTOCOL_VERSION) return answer;
  const message = answer
    ? `The agent speaks version ${answer.protocolVersion} of the protocol, and storyrun version ${acp.PROTOCOL_VERSION}.`
    : 'The agent did not answer the first request of the protocol.';
  throw new AgentFailure({ during: 'start', message });
}

/** Begins a conversation, or takes up the one with `id`. */
export async function openSession(agent: Agent, task?: TurnTask, id?: string): Promise<Session> {
  const { agentInfo, agentCapabilities } = await initialize(agent);
  const { loadSession, sessionCapabilities } = agentCapabilities ?? {};
  const place = {
    cwd: process.cwd(),
    mcpServers: (task?.servers ?? []).map(({ variables, ...server }) => ({
      ...server,
      env: variables.flatMap((name) => (process.env[name] ? { name, value: process.env[name] } : [])),
    })),
    ...(sessionCapabilities?.additionalDirectories && { additionalDirectories: task?.writable }),
  };
  const method = sessionCapabilities?.resume ? 'session/resume' : 'session/load';
  const begin = (): Promise<acp.NewSessionResponse> => agent.ask('start', (peer) => peer.request('session/new', place));
  const load = (sessionId: string): Promise<acp.NewSessionResponse> =>
    agent
      .ask<Offered>('load', (peer) => peer.request(method, { ...place, sessionId }))
      .then(
        (loaded) => ({ ...loaded, sessionId }),
        // If no conversation opens at all, as with an expired login, that is the error, and the saved one is kept.
        (error: unknown) => begin().then(() => Promise.reject(error)),
      );
  const { sessionId, ...rest } = await (id ? load(id) : begin());
  const offered: Offered = rest;
  const model = selectFor('model', offered)?.currentValue ?? offered.models?.currentModelId;
  const opened: Session['opened'] = {
    type: 'opened',
    name: agentInfo?.title ?? agentInfo?.name ?? 'The agent',
    version: agentInfo?.version,
    model,
    canResume: Boolean(loadSession || sessionCapabilities?.resume),
    setsModel: model !== undefined,
    setsEffort: selectFor('thought_level', offered) !== undefined,
  };
  return { sessionId, offered, opened };
}

/** Returns what the agent offers with that model, since each model has its own levels of effort. */
async function setModel(agent: Agent, { sessionId, offered }: Session, model: string): Promise<Offered> {
  const select = selectFor('model', offered);
  const refuse = (why: string): never => {
    throw new AgentFailure({ during: 'model', message: `The model ${model} cannot be chosen: ${why}` });
  };
  if (!select) {
    if (!offered.models) refuse('this agent offers no choice of model');
    await agent.ask('model', (peer) => peer.request('session/set_model', { sessionId, modelId: model }));
    return offered;
  }
  if (!valuesOf(select).includes(model)) refuse(`it has ${listPaths(valuesOf(select), 8)}`);
  return agent.ask('model', (peer) =>
    peer.request('session/set_config_option', { sessionId, configId: select.id, value: model }),
  );
}

export async function configure(agent: Agent, session: Session, { model, effort }: TurnTask): Promise<void> {
  const { sessionId, offered } = session;
  // The person's or the repository's settings may have chosen a mode in which the agent asks before nothing.
  const { availableModes = [], currentModeId } = offered.modes ?? {};
  if (currentModeId !== 'default' && availableModes.some(({ id }) => id === 'default'))
    await agent.ask('start', (peer) => peer.request('session/set_mode', { sessionId, modeId: 'default' }));

  const select = selectFor('thought_level', model ? await setModel(agent, session, model) : offered);
  const levels = select ? valuesOf(select) : [];
  const value = EFFORTS.slice(0, EFFORTS.indexOf(effort) + 1).findLast((level) => levels.includes(level));
  if (select && value)
    await agent.ask('start', (peer) =>
      peer.request('session/set_config_option', { sessionId, configId: select.id, value }),
    );
}
