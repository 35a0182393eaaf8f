// Which MCP servers a stage gets, and the trial that shows that they start.
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import { ownScript } from '../agents/hooks/files.js';
import { MCP_START_SECONDS, serverCommands, serverVariables, withServers } from '../agents/mcp/servers.js';
import type { GateContext } from '../gates/context.js';
import { treeEnv, type TreeName } from '../gates/trees/env.js';
import { enclosureFor } from '../gates/trees/sandbox.js';
import { readTail } from '../platform/files/files.js';
import { parseJson } from '../platform/json.js';
import type { Env } from '../platform/processes/variables.js';
import { hasSandbox, usesImage } from '../platform/sandbox/settings.js';
import { Mask } from '../platform/secrets/mask.js';
import { oneLine, printable } from '../platform/text.js';
import { expandServer, mcpSecrets, unsetVariables, type McpServer } from '../project/config/mcp.js';
import type { Config } from '../project/config/schema.js';
import { isWriter, type Stage } from '../project/pipelines/schema.js';
import { choicesFor } from '../run/transitions/fallback.js';

const EVIDENCE_LINES = 12;

export interface TriedServer {
  name: string;
  tools?: number;
  problem?: string;
  evidence?: string[];
}

const resultSchema = z.object({
  name: z.string(),
  tools: z.number().optional(),
  error: z.string().optional(),
  stderr: z.string().default(''),
});

/** The servers that any of these stages gets. The `command` driver has no way to be given one. */
export function serversFor(config: Config, stages: Stage[], env: Env): McpServer[] {
  const able = stages.filter((stage) => choicesFor(config, stage).some((one) => one && one.agent.driver !== 'command'));
  return Object.entries(config.mcp_servers ?? {})
    .filter(([, server]) => able.some((stage) => server.stages?.includes(stage.name) ?? isWriter(stage)))
    .map(([name, server]) => expandServer(name, server, env));
}

export const serverAdvice = (config: Config): string =>
  `A server gets only the variables in its \`env\`${hasSandbox(config) ? ', and in the sandbox only the files in sandbox.readable_paths and the hosts in sandbox.allowed_hosts' : ''}.`;

/** A stack's frames would push the error's own message out. */
const lastLines = (text: string): string[] =>
  printable(text)
    .split('\n')
    .filter((line) => line.trim() && !/^\s+at /.test(line))
    .slice(-EVIDENCE_LINES);

/** Starts the stages' servers where a turn would, asks each for its tools, and ends them. No agent runs. */
export async function tryServers(context: GateContext, tree: TreeName, stages: Stage[]): Promise<TriedServer[]> {
  const { config, workspace } = context;
  const env = treeEnv(context, tree);
  const servers = serversFor(config, stages, env);
  const unset = servers.flatMap(({ name }) => {
    const missing = unsetVariables(config.mcp_servers?.[name] ?? {}, env);
    return missing.length > 0
      ? { name, problem: `The MCP server ${name} needs ${missing.join(', ')}, which is not set.` }
      : [];
  });
  if (servers.length === 0 || unset.length > 0) return unset;

  const node = usesImage(config) ? 'node' : undefined;
  const args = [JSON.stringify(serverCommands(servers, node)), String(MCP_START_SECONDS * 1000)];
  const spec = {
    argv: [...ownScript('dist/agents/mcp/try-main.js', node), ...args],
    cwd: tree === 'clone' ? workspace.cloneDir : workspace.worktreeDir,
    env: { ...env, ...serverVariables(servers) },
    timeoutMs: 3 * MCP_START_SECONDS * 1000,
    sandbox: enclosureFor(context, tree),
  };
  // The label is new each time, because a resumed step must try again and not find the failure that stopped it.
  const job = await context.step.job(`mcp-${randomUUID().slice(0, 8)}`, () => withServers(spec, servers));
  const mask = new Mask(mcpSecrets(config, env));
  const lines = mask.text(await readFile(job.stdoutFile, 'utf8')).split('\n');
  const results = lines.flatMap((line) => resultSchema.safeParse(parseJson(line)).data ?? []);
  // The sandbox says here which connections it refused.
  const ofJob = mask.text(await readTail(job.stderrFile));
  return servers.map(({ name }) => {
    const { tools, error = 'it gave no answer', stderr = '' } = results.find((result) => result.name === name) ?? {};
    if (tools !== undefined) return { name, tools };
    const problem = `The MCP server ${name} did not start: ${oneLine(printable(error), 300).replace(/\.?$/, '.')}`;
    return { name, problem, evidence: lastLines(`${stderr}\n${ofJob}`) };
  });
}
