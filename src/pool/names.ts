import { posix } from 'node:path';
import { digestOf } from '../platform/text.js';

/** One name for a repository, whether a machine reaches it by SSH or by HTTPS. It holds no password. */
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

/** Workflows, and the questions that need no slot, go to the first. Only a worker with a free slot polls the second. */
export const queueOf = (repository: string): string => `storyrun-pool-${digestOf(repository).slice(0, 12)}`;

/** Stands where a home's own runs have their project's key. */
export const poolKey = (repository: string, project: string): string =>
  `pool-${digestOf(`${repository}\n${project}`).slice(0, 12)}`;

export const isPooled = (workflowId: string): boolean => /^pool-[0-9a-f]{12}\/[A-Za-z0-9][\w.-]*$/.test(workflowId);

export const LEASES = 'refs/storyrun/leases';
export const leaseRef = (workflowId: string): string => `${LEASES}/${workflowId}`;
