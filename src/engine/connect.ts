// The worker's two connections to Temporal.
import { setTimeout as sleep } from 'node:timers/promises';
import { Connection } from '@temporalio/client';
import { NativeConnection } from '@temporalio/worker';
import { UserError, messageOf } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import { holderOf } from './claims.js';
import { connectionSettings } from './cluster.js';
import { keepHistoryForAYear } from './namespace.js';
import { readRecord, targetOf, type Target } from './records.js';

const SERVER_START_TRIES = 600;

interface Connections {
  target: Target;
  native: NativeConnection;
  connection: Connection;
}

async function connect(target: Target): Promise<Connections> {
  // The native connection goes first, since it fails at once and says why.
  const native = await NativeConnection.connect(connectionSettings(target));
  const connection = Connection.lazy(connectionSettings(target));
  try {
    if (target.embedded) await keepHistoryForAYear(connection, target.namespace);
    return { target, native, connection };
  } catch (error) {
    await Promise.all([native.close(), connection.close()]);
    throw error;
  }
}

/** The embedded server starts at the same time as the worker, and may yet change its port. */
export async function connectWhenUp(home: Home): Promise<Connections> {
  for (let tries = 1; ; tries++) {
    const target = targetOf(home);
    try {
      if (target) return await connect(target);
      throw new Error('the embedded server has not been started');
    } catch (error) {
      const trouble = readRecord(home, 'trouble');
      const hopeless = trouble?.part === 'server' && holderOf(home, 'foreground');
      if (hopeless) throw new UserError(`The engine's server does not start. ${trouble.message}`);
      if (target?.embedded === false || tries === SERVER_START_TRIES || !readRecord(home, 'settings')) {
        throw new UserError(`Cannot reach Temporal${target ? ` at ${target.address}` : ''}: ${messageOf(error)}`);
      }
      await sleep(100);
    }
  }
}
