// Temporal's metrics of a worker, served for Prometheus.
import { isIP } from 'node:net';
import type { TelemetryOptions } from '@temporalio/worker';
import { UserError, messageOf } from '../platform/errors.js';
import { LOOPBACK, probePort } from '../platform/network/ports.js';
import { authorityOf, parseHost } from '../platform/sandbox/hosts.js';

const METRICS_VARIABLE = 'STORYRUN_METRICS';

/** `IP:PORT`, if the environment asks for metrics. A port alone is on loopback. */
export function metricsAddress(env: NodeJS.ProcessEnv): string | undefined {
  const text = env[METRICS_VARIABLE];
  if (!text) return undefined;
  const { host = '', port } = parseHost(text.replace(/^(?:localhost:)?(\d+)$/, `${LOOPBACK}:$1`)) ?? {};
  if (port && isIP(host) && !text.includes('/')) return authorityOf(host, port);
  throw new UserError(`Metrics cannot be served at "${text}".`, {
    next: `Give --metrics or ${METRICS_VARIABLE} a port, such as 9464, or an IP address and a port, such as 0.0.0.0:9464.`,
  });
}

/** This is checked before a worker is replaced, so that a bad address does not take down the one that is running. */
export async function requireFree(address: string): Promise<void> {
  const { host, port } = parseHost(address) ?? {};
  await probePort(port, host).catch((cause: unknown) => {
    throw new UserError(`Metrics cannot be served at ${address}: ${messageOf(cause)}`, {
      next: `Give --metrics or ${METRICS_VARIABLE} another address. To move them on one port, run \`storyrun down\` first.`,
    });
  });
}

/** For `Runtime.install`, with Prometheus's own conventions for names and units. */
export function metricsOptions(bindAddress: string | undefined): Pick<TelemetryOptions, 'metrics'> {
  const conventions = { countersTotalSuffix: true, unitSuffix: true, useSecondsForDurations: true };
  return bindAddress ? { metrics: { prometheus: { bindAddress, ...conventions } } } : {};
}
