import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { GATES } from '../../src/gates/index.js';
import { Mirror } from '../../src/pool/mirror.js';
import { checkConfig } from '../../src/project/config/load.js';
import { readLocalConfig } from '../../src/project/config/local.js';
import { OWN_KEYS, describeOrigins, mergeAgentFlags, readAgentFlags } from '../../src/project/config/overrides.js';
import { configSchema } from '../../src/project/config/schema.js';
import { loadPlan } from '../../src/project/plan/load.js';
import { settingsFor } from '../../src/project/plan/plan.js';
import { scaffold } from '../../src/setup/init/scaffold.js';
import { makeRepo, tempDir, writeFiles } from '../support/repo.js';

const LOCAL = '.harness/config.local.yaml';
const FILES = {
  '.harness/stories/s1.yaml': 'story: { id: s1, title: T }\npipeline: quick\nacceptance_criteria: [It works]\n',
  '.harness/config.yaml': `test_command: make test
max_retries: 7
agent: { driver: claude, command: [wrapper] }
model: opus
stages:
  tester: { model: sonnet, effort: medium, max_turn_cost_usd: 9 }
  verifier: { agent: { driver: codex, model: gpt } }
`,
};

async function planWith(local: string | undefined, options = {}) {
  const root = tempDir();
  writeFiles(root, { ...FILES, ...(local !== undefined && { [LOCAL]: local }) });
  return (await loadPlan({ root, top: root }, '.harness/stories/s1.yaml', { gates: GATES, ...options })).plan;
}

/** Who takes the turns of the implementer, the tester and the verifier. */
const takers = ({ config, pipeline }): string =>
  pipeline.stages
    .slice(0, 3)
    .map((stage) => settingsFor(config, stage))
    .map(({ agent, model, effort }) => `${agent.command ?? agent.driver} ${model ?? '-'} ${effort}`)
    .join(', ');

const AS_THE_PROJECT_SAYS = 'wrapper opus high, wrapper sonnet medium, codex gpt xhigh';

it.each([
  [undefined, undefined, AS_THE_PROJECT_SAYS],
  ['# Nothing yet.\n', undefined, AS_THE_PROJECT_SAYS],
  [undefined, { model: 'haiku' }, 'wrapper haiku high, wrapper haiku medium, codex gpt xhigh'],
  [undefined, { effort: 'low' }, 'wrapper opus low, wrapper sonnet low, codex gpt low'],
  [undefined, { agent: 'claude' }, 'wrapper opus high, wrapper sonnet medium, wrapper opus xhigh'],
  [undefined, { agent: 'codex', model: 'mini' }, 'codex mini high, codex mini medium, codex mini xhigh'],
  ['agent: { driver: codex }', undefined, 'codex - high, codex - medium, codex gpt xhigh'],
  ['agent: { driver: claude, model: haiku }', undefined, 'claude haiku high, claude haiku medium, claude haiku xhigh'],
  ['stages: { tester: { agent: { driver: codex } } }', undefined, 'wrapper opus high, codex - medium, codex gpt xhigh'],
  [
    'effort: low\nstages: { verifier: { effort: max } }',
    undefined,
    'wrapper opus low, wrapper sonnet low, codex gpt max',
  ],
  ['stages: { tester: { model: a } }', { model: 'b' }, 'wrapper b high, wrapper b medium, codex gpt xhigh'],
])('with the local config %j and the flags %j, the turns go to: %s', async (local, agentFlags, expected) => {
  expect(takers(await planWith(local, { agentFlags }))).toBe(expected);
});

it("takes a person's caps for every stage, keeps the project's other values, and says where each came from", async () => {
  const plan = await planWith('max_turn_cost_usd: 2\nmodel: a\nmax_run_cost_usd: none', { agentFlags: { model: 'b' } });
  expect(plan.pipeline.stages.map((stage) => settingsFor(plan.config, stage).maxTurnCostUsd)).toEqual([2, 2, 2, 2]);
  expect(plan.config).toMatchObject({ max_retries: 7, max_run_cost_usd: 'none' });
  expect(describeOrigins(plan.origins)).toBe(
    `model: b (from --model); max_run_cost_usd: none, max_turn_cost_usd: 2 (from ${LOCAL})`,
  );
});

it("gives a pool's worker the flags, and no local config even if one was pushed", async () => {
  const repo = makeRepo({ ...FILES, [LOCAL]: 'model: haiku\n' });
  const mirror = new Mirror({ dir: tempDir() } as never, repo.top);
  await mirror.fetch();
  const story = { commit: repo.base, file: '.harness/stories/s1.yaml' };
  const pushed = { project: '', id: 's1', commit: repo.base, baseRef: 'main', story };
  const plan = await mirror.planFor({ ...pushed, agentFlags: { effort: 'low' } });
  expect(takers(plan)).toBe('wrapper opus low, wrapper sonnet low, codex gpt low');
  expect(takers(await mirror.planFor(pushed, plan))).toBe(takers(plan));
});

it('refuses every other key of the config in the local one', () => {
  const others = Object.keys(configSchema.shape).filter((key) => ![...OWN_KEYS, 'stages'].includes(key));
  expect(others).toEqual(expect.arrayContaining(['test_command', 'check_commands', 'proof_budget_seconds', 'sandbox']));
  for (const key of others) {
    const { value, errors } = readLocalConfig(`model: haiku\n${key}: x`);
    const message = expect.stringContaining(`${key}: only the project's config.yaml may set this.`);
    expect({ value, errors }).toEqual({ value: undefined, errors: [{ line: 2, message }] });
  }
});

it.each([
  ['stages:\n  tester:\n    skills: [lax]', `${LOCAL}:3: stages.tester.skills: only the project's`],
  ['modle: haiku', 'Did you mean "model"?'],
  ['stages: { testr: { model: a } }', 'No pipeline has a stage "testr"'],
  ['effort: lots', `${LOCAL}:1: effort: expected one of low`],
  ['agent: { driver: command, command: [node agent.js] }', 'expected a list of words'],
])('refuses the local config %j', (local, message) => expect(planWith(local)).rejects.toThrow(message));

it('refuses flags that cannot be right', async () => {
  expect(readAgentFlags({})).toBeUndefined();
  expect(readAgentFlags({ model: 'opus[1m]', effort: 'low' })).toEqual({ model: 'opus[1m]', effort: 'low' });
  for (const flags of [{ model: '' }, { model: '--detach' }, { effort: 'lots' }, { agent: 'gemini' }])
    expect(() => readAgentFlags(flags)).toThrow(`--${Object.keys(flags)[0]} cannot be`);
  await expect(planWith(undefined, { agentFlags: { agent: 'command' } })).rejects.toThrow('needs a program');
});

it('keeps earlier flags, except a model that was for another agent', () => {
  const earlier = { model: 'haiku', effort: 'low' } as const;
  expect(mergeAgentFlags(earlier, undefined)).toEqual(earlier);
  expect(mergeAgentFlags(earlier, { effort: 'max' })).toEqual({ model: 'haiku', effort: 'max' });
  expect(mergeAgentFlags(earlier, { agent: 'codex' })).toEqual({ agent: 'codex', effort: 'low' });
});

describe('the local config stays out of git', () => {
  function projectWith(files = {}) {
    const repo = makeRepo({ ...FILES, ...files });
    writeFiles(repo.top, { [LOCAL]: 'model: haiku\n' });
    return {
      repo,
      project: { root: repo.top, top: repo.top },
      status: () => repo.git('status', '--porcelain', '-uall'),
    };
  }

  it('after init', async () => {
    const { project, status } = projectWith();
    expect(status()).toContain(LOCAL);
    await scaffold(project, configSchema.parse({ test_command: 'x' }));
    expect(status()).toContain('.harness/.gitignore');
    expect(status()).not.toContain(LOCAL);
  });

  it('in a project that was set up earlier, from the first time that it is read', async () => {
    const { project, status } = projectWith();
    expect(await checkConfig(project)).toMatchObject({ config: { model: 'haiku' }, errors: [], warnings: [] });
    expect(status()).toBe('');
  });

  it("with a warning where the project's own .gitignore would have to change", async () => {
    const { project, repo } = projectWith({ '.harness/.gitignore': 'notes\n' });
    expect((await checkConfig(project)).warnings).toEqual([expect.stringContaining('git does not ignore this file')]);
    expect(repo.git('diff')).toBe('');
    rmSync(join(project.root, LOCAL));
    expect((await checkConfig(project)).warnings).toEqual([]);
  });

  it('and is refused once git tracks it', async () => {
    const { project } = projectWith({ [LOCAL]: 'model: opus\n' });
    expect((await checkConfig(project)).errors).toEqual([expect.stringContaining(`git rm --cached ${LOCAL}`)]);
  });
});
