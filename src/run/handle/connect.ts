import { Client, Connection } from '@temporalio/client';
import { connectionSettings } from '../../engine/cluster.js';
import { ensureEngine } from '../../engine/engine.js';
import { targetOf, type Cluster } from '../../engine/records.js';
import type { Engine, EngineOptions } from '../../engine/running.js';
import { UserError, messageOf } from '../../platform/errors.js';
import type { Home } from '../../platform/home.js';
import { parseHost } from '../../platform/sandbox/hosts.js';
import { runCodec } from '../folder/codec.js';

export interface Connected {
  client: Client;
  engine: Engine;
  close(): Promise<void>;
}

/** A client of the home's engine, which is started first if need be. */
export async function connect(home: Home, options: EngineOptions = {}): Promise<Connected> {
  const engine = await ensureEngine(home, options);
  const target = targetOf(home);
  if (!target) throw new UserError('The engine was stopped just now.', { next: 'Run the command again.' });
  return { ...(await dial(home, target)), engine };
}

/** Connects to a server that is running already. */
export async function dial(
  home: Home,
  target: Cluster & { embedded?: boolean },
  connectTimeout = 20_000,
): Promise<Pick<Connected, 'client' | 'close'>> {
  // gRPC would send even a call to this machine through the shell's `https_proxy`.
  const channelArgs = parseHost(target.address)?.isLoopback ? { 'grpc.enable_http_proxy': 0 } : {};
  const connection = await Connection.connect({
    ...connectionSettings(target),
    channelArgs,
    connectTimeout,
  }).catch((error: unknown) => {
    throw new UserError(`Cannot reach Temporal at ${target.address}: ${messageOf(error)}`, {
      next: target.embedded ? 'Run `storyrun down`, then try again.' : 'Check the cluster and the network.',
      cause: error,
    });
  });
  const client = new Client({
    connection,
    namespace: target.namespace,
    dataConverter: { payloadCodecs: [runCodec(home)] },
  });
  return { client, close: () => connection.close() };
}
