import { join } from 'node:path';
import type { Project } from '../../platform/git/types.js';
import { runProgram } from '../../platform/processes/spawn/index.js';
import { oneLine } from '../../platform/text.js';
import { nameOf, quoted, suggest, type Problem, type Reading } from '../../platform/yaml/problem.js';
import { CONFIG_FILES, noConfigIn } from '../find.js';
import { everyPipeline, idOf, loadLibrary, sameNameProblems, yamlFilesIn, type Library } from '../pipelines/library.js';
import { readRoles } from '../pipelines/roles.js';
import type { KnownGate } from '../pipelines/schema.js';
import { readSource, refusal, diagnosticsOf, mergeDiagnostics, type Diagnostics } from '../source.js';
import { checkProtections } from './check-protections.js';
import { LOCAL_CONFIG, loadLocalConfig, originsOf } from './local.js';
import { withOverrides, type Origin } from './overrides.js';
import { commandsOf, readConfig } from './read.js';
import type { Config } from './schema.js';

export interface ConfigCheck extends Diagnostics {
  file: string;
  config: Config | undefined;
  library: Library;
  /** The values in `config` that come from the person's local config. */
  origins: Origin[];
}

export interface ConfigOptions {
  /** False for a build, which may start where there is no test command, or no config at all. */
  needsSuite?: boolean;
  /** The gates that a pipeline may name. A caller that checks or runs a pipeline must pass them. */
  gates?: KnownGate[];
  /** False where only the project's own settings count, as in the pool. */
  withLocal?: boolean;
}

export async function checkConfig(
  project: Project,
  { needsSuite = true, gates, withLocal = true }: ConfigOptions = {},
): Promise<ConfigCheck> {
  const all = await yamlFilesIn(join(project.root, '.harness'));
  const files = all.filter((file) => idOf(file) === 'config');
  if (!files[0] && needsSuite) throw noConfigIn(project.root);
  const path = files[0] ?? join(project.root, CONFIG_FILES[0]);
  const read = (text: string): Reading<Config> => readConfig(text, { needsSuite });
  const [source, library] = await Promise.all([
    files[0] ? readSource(project, path, read) : { ...read(''), file: CONFIG_FILES[0], text: '' },
    loadLibrary(project, gates),
  ]);
  const { value: config, errors, lineOf, file } = source;
  if (config) {
    const pipelineLine = Math.max(lineOf(['pipeline']), lineOf(['workflow']));
    errors.push(...unknownPipeline(library, config.pipeline).map((message) => ({ line: pipelineLine, message })));
    errors.push(...(await unknownStages(project, library, source)));
    const guards = [['guard'], ...Object.keys(config.stages).map((name) => ['stages', name, 'guard'])];
    for (const key of [['blocked_paths'], ...guards.map((guard) => [...guard, 'deny_paths'])])
      await checkProtections(project, source, key);
    const checks = commandsOf(config).map(({ path, text }) => syntaxProblems(text, nameOf(path), lineOf(path)));
    errors.push(...(await Promise.all(checks)).flat());
  }
  const twins = { errors: sameNameProblems(project, path, files), warnings: [] };
  const checked = { ...mergeDiagnostics(twins, diagnosticsOf(source)), file, config, library, origins: [] };

  const localPath = withLocal && all.find((one) => idOf(one) === idOf(LOCAL_CONFIG));
  if (!localPath) return checked;
  const local = await loadLocalConfig(project, localPath);
  local.errors.push(...(await unknownStages(project, library, local)));
  const localTwins = { errors: sameNameProblems(project, localPath, all), warnings: [] };
  return {
    ...checked,
    ...mergeDiagnostics(checked, localTwins, diagnosticsOf(local)),
    config: config && withOverrides(config, local.value ?? {}),
    origins: originsOf(local.value ?? {}, local.file),
  };
}

async function unknownStages(
  project: Project,
  library: Library,
  { value, lineOf }: Reading<{ stages?: object } & Pick<Config, 'mcp_servers'>>,
): Promise<Problem[]> {
  const named = [
    ...Object.keys(value?.stages ?? {}).map((name) => ({ name, path: ['stages', name] })),
    ...Object.entries(value?.mcp_servers ?? {}).flatMap(([server, { stages = [] }]) =>
      stages.map((name, at) => ({ name, path: ['mcp_servers', server, 'stages', at] })),
    ),
  ];
  if (named.length === 0) return [];
  const pipelines = [
    ...(await everyPipeline(library)).map(({ pipeline }) => pipeline),
    ...[...(await readRoles(project)).values()].map(({ value }) => value),
  ];
  // If a pipeline cannot be read, its stages are unknown, so no name can be called wrong.
  if (!pipelines.every(Boolean)) return [];
  const stages = [...new Set(pipelines.flatMap((pipeline) => pipeline?.stages.map(({ name }) => name) ?? []))];
  return named
    .filter(({ name }) => !stages.includes(name))
    .map(({ name, path }) => ({
      line: lineOf(path),
      message: `No pipeline has a stage ${quoted(name)}. ${suggest(name, stages)}`,
    }));
}

export function unknownPipeline({ pipelines }: Library, name: string): string[] {
  return pipelines.has(name) ? [] : [`There is no pipeline ${quoted(name)}. ${suggest(name, [...pipelines.keys()])}`];
}

/** `sh -n` parses a command and runs nothing. */
async function syntaxProblems(command: string, name: string, line: number): Promise<Problem[]> {
  const ended = await runProgram({ argv: ['/bin/sh', '-n'], cwd: '/', env: {}, input: command });
  if (ended.exitCode === 0) return [];
  const cause = (Buffer.from(ended.stderr).toString().trim() || (ended.cause ?? '')).replace(
    /^\/bin\/sh: (line )?\d+: /,
    '',
  );
  return [{ line, message: `${name}: sh cannot parse this command: ${oneLine(cause)}` }];
}

/** A command that has already read the config passes it as `checked`, so that it is not read twice. */
export async function loadConfig(
  project: Project,
  checked?: ConfigCheck,
): Promise<{ config: Config; warnings: string[] }> {
  const { config, errors, warnings } = checked ?? (await checkConfig(project));
  if (!config || errors.length > 0) throw refusal(errors);
  return { config, warnings };
}
