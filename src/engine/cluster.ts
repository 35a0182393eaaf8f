import type { TLSConfig } from '@temporalio/client';
import { UserError, messageOf } from '../platform/errors.js';
import type { Cluster } from './records.js';

const CLOUD = /\.(tmprl\.cloud|api\.temporal\.io)(:\d+)?$/;
const pack = (bytes: Uint8Array | undefined): string | undefined => bytes && Buffer.from(bytes).toString('base64');
const unpack = (text: string): Buffer => Buffer.from(text, 'base64');

/** The cluster that Temporal's own variables or profile name, if they name one. */
export async function configuredCluster(env: NodeJS.ProcessEnv = process.env): Promise<Cluster | undefined> {
  const { loadClientConnectConfig } = await import('@temporalio/envconfig');
  const overrideEnvVars = Object.fromEntries(Object.entries(env).filter(([, value]) => value)) as Record<
    string,
    string
  >;
  try {
    const { connectionOptions, namespace } = loadClientConnectConfig({ overrideEnvVars });
    const { address, apiKey, metadata, tls } = connectionOptions;
    if (!address) return undefined;
    const { serverNameOverride, serverRootCACertificate, clientCertPair }: TLSConfig = tls && tls !== true ? tls : {};
    return {
      address,
      namespace: namespace || 'default',
      uiUrl:
        env.STORYRUN_TEMPORAL_UI?.replace(/\/+$/, '') || (CLOUD.test(address) ? 'https://cloud.temporal.io' : null),
      apiKey,
      metadata: metadata as Cluster['metadata'],
      tls: Boolean(tls) && {
        serverName: serverNameOverride,
        ca: pack(serverRootCACertificate),
        cert: pack(clientCertPair?.crt),
        key: pack(clientCertPair?.key),
      },
    };
  } catch (error) {
    // A TOML error goes on to quote the file, keys included.
    throw new UserError(`Cannot read the Temporal connection settings: ${messageOf(error).split('\n')[0]}`, {
      next: 'Check the TEMPORAL_* variables and the profile in temporal.toml, or remove them to use the embedded server.',
    });
  }
}

interface ConnectionSettings extends Pick<Cluster, 'address' | 'apiKey' | 'metadata'> {
  tls: TLSConfig | false;
}

/** Fits the client's connection and the worker's alike. */
export function connectionSettings({ address, apiKey, metadata, tls }: Cluster): ConnectionSettings {
  return {
    address,
    ...(apiKey && { apiKey }),
    ...(metadata && { metadata }),
    tls: tls && {
      serverNameOverride: tls.serverName,
      serverRootCACertificate: tls.ca ? unpack(tls.ca) : undefined,
      clientCertPair: tls.cert && tls.key ? { crt: unpack(tls.cert), key: unpack(tls.key) } : undefined,
    },
  };
}
