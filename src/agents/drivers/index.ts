import type { AgentConfig } from '../../project/config/schema.js';
import { claudeDriver } from './claude/index.js';
import { codexDriver } from './codex/index.js';
import { commandDriver } from './command/index.js';
import type { Driver } from './driver.js';

/** Every driver, by the name that `agent.driver` has in the config. */
const DRIVERS: Record<AgentConfig['driver'], Driver> = {
  claude: claudeDriver,
  codex: codexDriver,
  command: commandDriver,
};

export function driverFor(agent: Pick<AgentConfig, 'driver'>): Driver {
  return DRIVERS[agent.driver];
}
