import { z } from 'zod';
import { cleanPattern } from '../../platform/files/patterns.js';
import { nameOf, quoted, type Path, type Reading } from '../../platform/yaml/problem.js';
import { readWith } from '../../platform/yaml/read.js';
import { pipelineName } from '../pipelines/read.js';
import { pathsIn } from '../stories/path-entry.js';
import { NO_SUITE } from './build.js';
import { mcpFaults } from './mcp.js';
import { pathProblem } from './paths.js';
import { configSchema, type Config } from './schema.js';

/** Keys that are accepted but have no effect, each with a hint about what replaces it. */
const WITHOUT_EFFECT: Record<string, string> = {
  permission_mode: "Each stage's tools are set by the pipeline.",
  allowed_tools: "Each stage's tools are set by the pipeline; `guard` refuses more.",
  logs_dir: "Logs are kept in each run's record.",
  worktree_dir: 'Worktrees are kept under STORYRUN_HOME.',
  mandate_max_depth: '',
  inspect_after_story_max_files: '',
};

const ignoredKeys = Object.keys(WITHOUT_EFFECT).filter((key) => !(key in configSchema.shape));
const fileSchema = configSchema.extend({
  ...Object.fromEntries(ignoredKeys.map((key) => [key, z.unknown().optional()])),
  workflow: z.string().optional(),
});

const withoutSuite = fileSchema.extend({ test_command: configSchema.shape.test_command.default(NO_SUITE) });

// A key's ending says what it holds, so a new key is checked without being listed here.
const PATH_KEY = /_(dirs?|docs|files|paths|report|state|tests)$/;
const COMMAND_KEY = /_commands?$/;

function textsUnder(config: object, keys: RegExp): { path: Path; text: string }[] {
  return Object.entries(config)
    .filter(([key]) => keys.test(key))
    .flatMap(([key, value]: [string, unknown]) =>
      Array.isArray(value) ? value.map((text, at) => ({ path: [key, at], text })) : [{ path: [key], text: value }],
    )
    .filter(({ text }) => typeof text === 'string');
}

/** Every shell command in the config. */
export const commandsOf = (config: Config): { path: Path; text: string }[] => textsUnder(config, COMMAND_KEY);

export function readConfig(text: string, { needsSuite = true } = {}): Reading<Config> {
  const reading = needsSuite ? readWith(fileSchema, text) : readWith(withoutSuite, text.trim() ? text : 'env: {}');
  if (!reading.value) return reading;
  const { errors, warnings, lineOf } = reading;
  const written = reading.asWritten as Record<string, unknown>;
  for (const key of ignoredKeys.filter((idle) => idle in written))
    warnings.push({ line: lineOf([key]), message: `${key} has no effect here. ${WITHOUT_EFFECT[key]}`.trim() });

  const { workflow, ...rest } = reading.value;
  const config = Object.fromEntries(Object.entries(rest).filter(([key]) => !ignoredKeys.includes(key))) as Config;
  if (workflow && !('pipeline' in written)) config.pipeline = pipelineName(workflow);
  else if (workflow && pipelineName(workflow) !== config.pipeline)
    errors.push({ line: lineOf(['workflow']), message: 'workflow and pipeline name different pipelines. Keep one.' });
  config.blocked_paths = pathsIn(config.blocked_paths);
  for (const guard of [config.guard, ...Object.values(config.stages).map((stage) => stage.guard)])
    if (guard) guard.deny_paths = pathsIn(guard.deny_paths);
  for (const { path, message } of faultsOf(config))
    errors.push({ line: lineOf(path), message: `${nameOf(path)}: ${message}` });
  for (const { path } of commandsOf(config).filter(({ text }) => /[^\S \t\n]/.test(text))) {
    const message = `${nameOf(path)}: it holds a special space, which does not separate words for sh. Type a plain one.`;
    warnings.push({ line: lineOf(path), message });
  }
  return { ...reading, value: withCleanPaths(config) };
}

function withCleanPaths(config: Config): Config {
  const clean = (value: unknown): unknown =>
    Array.isArray(value) ? value.map(clean) : typeof value === 'string' ? cleanPattern(value) : value;
  const entries = Object.entries(config).map(([key, value]) => [key, PATH_KEY.test(key) ? clean(value) : value]);
  return Object.fromEntries(entries) as Config;
}

function* faultsOf(config: Config): Generator<{ path: Path; message: string }> {
  for (const { path, text } of textsUnder(config, PATH_KEY)) {
    const isSeveral = path[0] !== 'blocked_paths' && /, /.test(text);
    const message = isSeveral ? `${quoted(text)} would be one path. Write a list: [a, b].` : pathProblem(text);
    if (message) yield { path, message };
  }
  for (const { path, text } of commandsOf(config))
    if (/^\[[^\s[].*\]$/.test(text)) yield { path, message: 'expected one shell command, but found a list.' };
  if (config.tracker === 'command' && !config.sync_command)
    yield { path: ['tracker'], message: 'the command tracker needs a sync_command.' };
  for (const name of Object.keys(config.env))
    if (!/^[A-Za-z_]\w*$/.test(name)) yield { path: ['env', name], message: "expected a variable's name." };

  yield* agentFaults(config);
  yield* mcpFaults(config.mcp_servers);
  if (/^[-/.]|[\s~^:?*[\\]|\.\.|\/[/.]|@\{|\.lock\//.test(config.branch_prefix))
    yield {
      path: ['branch_prefix'],
      message: `git allows no branch that starts with ${quoted(config.branch_prefix)}.`,
    };
}

export function* agentFaults(
  config: Partial<Pick<Config, 'agent' | 'stages'>>,
): Generator<{ path: Path; message: string }> {
  const ofStages = Object.entries(config.stages ?? {}).map(([name, { agent }]) => ({ path: ['stages', name], agent }));
  for (const { path, agent } of [{ path: [], agent: config.agent }, ...ofStages]) {
    if (agent?.command?.length === 1 && /^[^/]*\s/.test(agent.command[0] ?? ''))
      yield { path: [...path, 'agent', 'command'], message: 'expected a list of words, such as [node, agent.js].' };
  }
}
