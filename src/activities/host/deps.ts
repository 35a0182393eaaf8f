import type { Client } from '@temporalio/client';
import type { StoryQueues } from '../../batch/queue.js';
import type { Home } from '../../platform/home.js';
import type { Pool } from '../../pool/worker/pool.js';
import type { SuiteSlots } from '../../run/steps/suite-slots.js';
import type { Accounts } from '../../turns/accounts.js';

export interface Deps {
  home: Home;
  client: Client;
  accounts: Accounts;
  queues: StoryQueues;
  suiteSlots: SuiteSlots;
  /** The digest of the workflow code. */
  rules: string;
  /** Whether the namespace has our search attributes. */
  searchAttributes: boolean;
  pool: Pool;
  /** A workflow's page in the Temporal UI. */
  uiUrlOf?: (workflowId: string) => string | null;
}
