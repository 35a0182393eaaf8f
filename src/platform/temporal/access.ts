import type { Client } from '@temporalio/client';
import type { Home } from '../home.js';

/** The home and the Temporal client of a running engine. */
export interface EngineAccess {
  home: Home;
  client: Client;
}
