// Finds the agents that are installed, and proposes who works and who judges. No agent is started.
import { KNOWN_AGENTS } from '../../agents/drivers/acp/known.js';
import { findProgram } from '../../agents/drivers/program.js';
import type { Env } from '../../platform/processes/variables.js';
import type { AgentConfig } from '../../project/config/schema.js';
import type { Team } from '../../project/init/config-text.js';

export interface InstalledAgent {
  name: string;
  agent: AgentConfig;
}

/** In the order in which they are proposed. */
const CANDIDATES: InstalledAgent[] = [
  { name: 'Claude Code', agent: { driver: 'claude' } },
  { name: 'Codex', agent: { driver: 'codex' } },
  ...KNOWN_AGENTS.map(({ name, command }): InstalledAgent => ({ name, agent: { driver: 'acp', command } })),
];

export async function installedAgents(env: Env): Promise<InstalledAgent[]> {
  const found = await Promise.all(
    CANDIDATES.map(({ agent }) => findProgram(agent.command?.[0] ?? agent.driver, env, '/')),
  );
  return CANDIDATES.filter((_, at) => found[at]);
}

/** A second vendor is sent the code and is paid, so without the person's answer it is only suggested. */
export const proposeTeam = ([first, second]: InstalledAgent[]): Team => ({
  agent: first?.agent,
  suggested: second?.agent,
});

export function describeAgents(installed: InstalledAgent[]): string {
  const names = (agents: InstalledAgent[], type: Intl.ListFormatType): string =>
    new Intl.ListFormat('en-GB', { type }).format(agents.map(({ name }) => name));
  return installed.length > 0
    ? `Found ${names(installed, 'conjunction')}.`
    : `Found no agent. Install ${names(CANDIDATES, 'disjunction')}, or name yours under \`agent\` in the config.`;
}
