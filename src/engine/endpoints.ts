// Every place where a home's Temporal service listens, for a sandbox to keep closed.
import { readFile, readlink } from 'node:fs/promises';
import { listFolder } from '../platform/files/files.js';
import { LOOPBACK } from '../platform/network/ports.js';
import type { Env } from '../platform/processes/variables.js';
import { parseHost } from '../platform/sandbox/hosts.js';
import type { Endpoint } from '../platform/sandbox/route.js';
import { holderOf } from './claims.js';
import { configuredCluster } from './cluster.js';
import { readRecord, type Cluster } from './records.js';

/** A cluster's defaults: its services, their membership, the HTTP API and the development server's web UI. */
const USUAL_PORTS = [7233, 7234, 7235, 7239, 7243, 6933, 6934, 6935, 6939, 8233];
const LISTENING = '0A';

/** The embedded server chooses five of its ports itself, anew at each start. */
async function portsOf(pid: number): Promise<number[]> {
  const fds = await listFolder(`/proc/${pid}/fd`);
  const open = await Promise.all(fds.map((fd) => readlink(`/proc/${pid}/fd/${fd}`).catch(() => '')));
  const tables = ['tcp', 'tcp6'].map((name) => readFile(`/proc/${pid}/net/${name}`, 'utf8').catch(() => ''));
  const rows = (await Promise.all(tables)).join('').split('\n');
  return rows
    .map((row) => row.trim().split(/\s+/))
    .filter((fields) => fields[3] === LISTENING && open.includes(`socket:[${fields[9]}]`))
    .map((fields) => parseInt(fields[1]?.split(':')[1] ?? '', 16));
}

function ofCluster({ address, uiUrl }: Cluster): Endpoint[] {
  const [service, ui] = [parseHost(address), parseHost(uiUrl ?? '')];
  if (!service) throw new Error(`Temporal's address, ${address}, cannot be read`);
  return [
    { host: service.host, ports: [service.port ?? [], USUAL_PORTS].flat() },
    ...(ui?.port ? [{ host: ui.host, ports: [ui.port] }] : []),
  ];
}

export async function temporalEndpoints(dir: string, shell: Env): Promise<Endpoint[]> {
  const home = { dir, taskQueue: '' };
  const [settings, server] = [readRecord(home, 'settings'), readRecord(home, 'server')];
  const cluster = settings ? settings.temporal.cluster : await configuredCluster(shell);
  const pid = server && holderOf(home, 'server')?.pid;
  const ports = server ? [server.port, server.uiPort, ...(pid ? await portsOf(pid) : [])] : [];
  return [{ host: LOOPBACK, ports }, ...(cluster ? ofCluster(cluster) : [])];
}
