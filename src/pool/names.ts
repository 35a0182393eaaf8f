import { posix } from 'node:path';
import { digestOf } from '../platform/text.js';

/** Returns the same name for a repository whether a machine reaches it by SSH or by HTTPS. It holds no password. */
export function repositoryOf(url: string): string {
  const text = url.trim().replace(/^file:\/\//, '');
  const [, host, path] =
    /^[a-z][a-z0-9+.-]*:\/\/(?:[^/]*@)?(\[[^\]]+\]|[^/:]+)(?::\d*)?(\/.*)?$/i.exec(text) ??
    /^(?:[^/@]*@)?([^/:]+):(.*)$/.exec(text) ??
    [];
  const name = host ? `${host.toLowerCase()}${posix.normalize(`/${path ?? ''}`)}` : posix.normalize(text);
  return name.replace(/\/*(\.git)?\/*$/, '');
}

export const withoutPasswords = (text: string): string => text.replace(/(:\/\/)[^/\s]*@/g, '$1');

/** The task queue for a repository's workflows, and for activities that need no worker slot. See also `slotQueueOf`. */
export const queueOf = (repository: string): string => `storyrun-pool-${digestOf(repository).slice(0, 12)}`;

/** The first part of a pooled run's workflow id. A local run has its project's key in that place. */
export const poolKey = (repository: string, project: string): string =>
  `pool-${digestOf(`${repository}\n${project}`).slice(0, 12)}`;

export const isPooled = (workflowId: string): boolean => /^pool-[0-9a-f]{12}\/[A-Za-z0-9][\w.-]*$/.test(workflowId);

export const LEASES = 'refs/storyrun/leases';
export const leaseRef = (workflowId: string): string => `${LEASES}/${workflowId}`;
