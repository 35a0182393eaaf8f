import type { Client } from '@temporalio/client';
import type { Home } from '../home.js';

/** What a delivery needs of the engine. */
export interface EngineAccess {
  home: Home;
  client: Client;
}
