import type { Env } from '../../platform/processes/variables.js';
import type { AgentConfig } from '../../project/config/schema.js';
import { acpDriver } from './acp/index.js';
import { claudeDriver } from './claude/index.js';
import { codexDriver } from './codex/index.js';
import { commandDriver } from './command/index.js';
import type { Abilities, Account, Driver } from './driver.js';

/** Every driver, by the name that `agent.driver` has in the config. */
const DRIVERS: Record<AgentConfig['driver'], Driver> = {
  claude: claudeDriver,
  codex: codexDriver,
  acp: acpDriver,
  command: commandDriver,
};

export function driverFor(agent: Pick<AgentConfig, 'driver'>): Driver {
  return DRIVERS[agent.driver];
}

/** The whole check of an agent before a run. Spends nothing, and throws a UserError if the agent cannot work. */
export async function checkAccount(
  agent: AgentConfig,
  env: Env,
  cwd: string,
): Promise<Account & { abilities?: Abilities }> {
  const driver = driverFor(agent);
  const account = await driver.account(agent, env, cwd);
  return { ...account, abilities: await driver.abilities?.examine(agent, env, cwd) };
}
