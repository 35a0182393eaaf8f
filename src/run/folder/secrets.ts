import { createReadStream } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { driverFor } from '../../agents/drivers/index.js';
import { readTextIfExists } from '../../platform/files/files.js';
import { unlessDamaged } from '../../platform/files/stored.js';
import { withVariables, type Env } from '../../platform/processes/variables.js';
import { Mask } from '../../platform/secrets/mask.js';
import { secretsIn, variablesOf, type Secret } from '../../platform/secrets/secrets.js';
import { mcpSecrets } from '../../project/config/mcp.js';
import type { Config } from '../../project/config/schema.js';
import type { RunState } from '../state/state.js';
import { planOf } from './record.js';
import { readEnv } from './store.js';

const ENV_FILE = /^\.env(\.|rc$|$)|\.env$/;

/** The secrets that a run's jobs can know: those of their environment, their `.env` files and their MCP servers. */
export async function secretsOf(root: string, config: Config, shell: Env): Promise<Secret[]> {
  const files = config.copy_files.filter((path) => ENV_FILE.test(basename(path)));
  const texts = await Promise.all(files.map((path) => readTextIfExists(join(root, path)).catch(() => '')));
  const ofFiles = texts.map((text) => variablesOf(text ?? ''));
  const ofJobs = withVariables(shell, config.env);
  const agents = [config, ...Object.values(config.stages)].flatMap(({ agent, fallback_agent }) => [
    agent,
    fallback_agent,
  ]);
  const ofAgents = agents.map((agent) => (agent && driverFor(agent).loadedVariables?.(agent, ofJobs)) ?? {});
  return [
    ...[shell, ofJobs, ...ofFiles, ...ofAgents].flatMap((env) => secretsIn(env, config)),
    ...mcpSecrets(config, ofJobs),
  ];
}

/**
 * Returns a mask for showing a run's work. An ended run has dropped its environment, so this process's secrets count
 * too.
 */
export async function maskFor(state: RunState): Promise<Mask> {
  const config = (await planOf(state))?.config;
  const envs = [(await unlessDamaged(readEnv(state.where.dir))) ?? {}, process.env as Env];
  const secrets = await Promise.all(
    envs.map((env) => (config ? secretsOf(state.where.root, config, env) : secretsIn(env))),
  );
  return new Mask(secrets.flat());
}

export async function* masked(mask: Mask, chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  const stream = mask.stream();
  for await (const chunk of chunks) yield stream.push(chunk);
  yield stream.end();
}

/** Masks a file in place. It streams, so the file may be of any size. */
export async function maskFile(mask: Mask, path: string): Promise<void> {
  if (mask.secrets.length === 0) return;
  const draft = `${path}.masked`;
  await rm(draft, { recursive: true, force: true });
  await writeFile(draft, masked(mask, createReadStream(path)), { flag: 'wx' });
  await rename(draft, path);
}
