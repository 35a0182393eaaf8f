// Who is admitted to a turn, by the real accounts of a home. Only the clock is played.
import { jest } from '@jest/globals';
import { driverFor } from '../../src/agents/drivers/index.js';
import { configSchema } from '../../src/project/config/schema.js';
import { Accounts } from '../../src/turns/accounts.js';
import { chooseAgent } from '../../src/turns/choose-agent.js';
import { jobPlace } from '../platform/jobs/jobs.js';

const START = Date.UTC(2030, 0, 1);
const at = (seconds: number) => START + seconds * 1000;
const passTo = (seconds: number) => jest.spyOn(Date, 'now').mockReturnValue(at(seconds));
beforeEach(() => void passTo(0));
afterEach(() => jest.restoreAllMocks());

const agent = (name: string) => ({ driver: 'command', command: ['/bin/sh', name] }) as const;
const [OWN, OTHER] = [agent('own'), agent('other')];
const out = (reset?: number) => ({
  ending: { kind: 'no-capacity', resetsAt: reset ? at(reset) : null, message: 'Out.' },
});
const using = (used: number, reset: number, overage = false) => ({
  ending: { kind: 'finished' },
  usage: { windows: [{ name: 'five_hour', used, resetsAt: at(reset) }], overage },
});

function scene(settings: object = {}) {
  const { root } = jobPlace();
  const agents = { agent: OWN, fallback_agent: OTHER, fallback_after_seconds: 900, probe_seconds: 2000 };
  const config = configSchema.parse({ test_command: 'true', ...agents, ...settings });
  const accounts = new Accounts({ dir: root }, undefined);
  const state = { workflowId: 'project/story-001', insist: false, waivedUntil: 0 };
  const places = { env: {}, workspace: {}, nonce: 'nonce', project: { root } };
  const context = { config, state, ...places, accounts, step: { note: async () => {} } };
  return {
    state,
    async learn(who: typeof OWN, report: object) {
      await accounts.learn((await driverFor(who).account(who, {}, root)).key, report, state, config);
    },
    /** The agent's name, or why and until when the run waits. */
    async taker(step: object = {}) {
      const answer = await chooseAgent(context, step, { name: 'implementer' });
      if ('type' in answer) return `${answer.code} until ${(answer.until - START) / 1000}`;
      answer.release();
      return answer.agent.command[1];
    },
  };
}

describe.each([
  ['reserve', { capacity_reserve: 0.8 }, {}, (reset: number) => using(0.9, reset)],
  ['overage', { allow_overage: false }, { allow_overage: true }, (reset: number) => using(1, reset, true)],
])('an account that is held for its %s', (code, holding, notHolding, report) => {
  it('gives way to the fallback until a distant reset', async () => {
    const [held, free] = [scene(holding), scene(notHolding)];
    for (const { learn } of [held, free]) await learn(OWN, report(901));
    expect([await held.taker(), await free.taker()]).toEqual(['other', 'own']);
    passTo(901);
    expect(await held.taker()).toBe('own');
  });

  it('is waited for when its reset is near, and used when a person waives the hold', async () => {
    const { learn, taker, state } = scene(holding);
    await learn(OWN, report(899));
    expect(await taker()).toBe(`${code} until 899`);
    state.waivedUntil = at(899);
    expect(await taker()).toBe('own');
  });
});

it('waits out the set time for a limit with no reset', async () => {
  const { learn, taker } = scene();
  await learn(OWN, out());
  expect(await taker()).toBe('capacity until 900');
  passTo(900);
  expect(await taker()).toBe('other');
});

it('waits for the first to return when both are out', async () => {
  const { learn, taker } = scene();
  await learn(OWN, out(5000));
  await learn(OTHER, out(3000));
  expect(await taker()).toBe('capacity until 3000');
});

it('lets the fallback finish a turn that it began, unless a person insists', async () => {
  const { taker, state } = scene();
  const begun = { resumes: { by: { driver: 'command', fallback: true } } };
  expect([await taker(begun), await taker()]).toEqual(['other', 'own']);
  state.insist = true;
  expect(await taker(begun)).toBe('own');
});
