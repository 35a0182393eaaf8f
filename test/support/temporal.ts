import { Client, Connection } from '@temporalio/client';
import { runningEngine } from '../../src/engine/running.js';
import { openHome } from '../../src/platform/home.js';
import type { TestHome } from './project.js';

/** Gives `use` a client of the server that the home's running engine is on. */
export async function withClient<T>(home: TestHome, use: (client: Client, taskQueue: string) => Promise<T>) {
  const opened = await openHome(home.dir);
  const connection = await Connection.connect({ address: runningEngine(opened)!.address, connectTimeout: '60s' });
  try {
    return await use(new Client({ connection }), opened.taskQueue);
  } finally {
    await connection.close();
  }
}
