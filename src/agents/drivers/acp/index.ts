import type { Driver } from '../driver.js';
import { abilitiesIn, acpAccount, examineAgent } from './account.js';
import { acpCommand, acpSession } from './invocation.js';
import { loadedVariables } from './login.js';
import { acpNeeds } from './needs.js';
import { acpReader } from './reader.js';

/** Drives any agent that speaks the Agent Client Protocol. The protocol's client, in client/, runs inside the job. */
export const acpDriver: Driver = {
  account: acpAccount,
  abilities: { examine: examineAgent, read: abilitiesIn },
  needs: acpNeeds,
  loadedVariables,
  command: acpCommand,
  reader: acpReader,
  interactive: acpSession,
};
