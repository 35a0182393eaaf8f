import type { Client } from '@temporalio/client';
import type { Lines } from '../../batch/queue.js';
import type { Home } from '../../platform/home.js';
import type { Pool } from '../../pool/worker/pool.js';
import type { SuiteSlots } from '../../run/steps/suite-slots.js';
import type { Accounts } from '../../turns/accounts.js';

export interface Deps {
  home: Home;
  client: Client;
  accounts: Accounts;
  lines: Lines;
  suiteSlots: SuiteSlots;
  /** The digest of the workflow code, and whether the namespace has our search attributes. */
  rules: string;
  searchAttributes: boolean;
  pool: Pool;
  /** A workflow's page in the Temporal UI. */
  uiUrlOf?: (workflowId: string) => string | null;
}
