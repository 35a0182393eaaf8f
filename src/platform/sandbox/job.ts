import type { JobSpec } from '../jobs/job.js';
import { packagePath } from '../package.js';
import type { Env } from '../processes/variables.js';
import { REQUEST_VARIABLE } from './commands.js';
import { isContainer } from './containers.js';
import type { SandboxSpec } from './spec.js';
import { passedVariables } from './variables.js';

/** The launcher, which runs outside the sandbox, gets this in an environment variable. */
export type LaunchRequest = Omit<SandboxSpec, 'shell'> & Pick<JobSpec, 'cwd' | 'env'>;

/** The first program inside the sandbox gets this in an environment variable. */
export interface InsideRequest {
  env: Env;
  /** The folder of the two sockets that lead out. */
  sockets: string;
  /** Ports of the machine's loopback that appear on the sandbox's own. */
  forwards: { host: string; port: number }[];
  /** Only in a container: the part of PATH that the image's replaces. */
  shellPath?: string;
}

type More = Partial<Pick<SandboxSpec, 'writable' | 'readable' | 'variables' | 'hosts'>>;

/** `job`, with more opened to it if it has a sandbox. */
export function withSandboxAccess(
  job: JobSpec,
  { writable = [], readable = [], variables = [], hosts = [] }: More,
): JobSpec {
  const { sandbox } = job;
  if (!sandbox) return job;
  return {
    ...job,
    sandbox: {
      ...sandbox,
      writable: [...sandbox.writable, ...writable],
      readable: [...sandbox.readable, ...readable],
      variables: [...sandbox.variables, ...variables],
      hosts: [...sandbox.hosts, ...hosts],
    },
  };
}

/**
 * Wraps a sandboxed job in the launcher. The launcher runs outside the sandbox, so it gets neither the job's folder nor
 * its variables, which could load code into it.
 */
export function throughLauncher({ sandbox, ...job }: JobSpec): JobSpec {
  if (!sandbox) return job;
  const { shell, ...enclosure } = sandbox;
  const { variables, kind } = enclosure.settings;
  const env = passedVariables(job.env, shell, [...variables, ...enclosure.variables], isContainer(kind));
  const order: LaunchRequest = { ...enclosure, cwd: job.cwd, env };
  const own = Object.entries(shell).filter(([name]) => !name.startsWith('NODE_'));
  return {
    ...job,
    argv: [process.execPath, packagePath('dist/worker/sandbox-main.js'), ...job.argv],
    cwd: '/',
    env: { ...Object.fromEntries(own), [REQUEST_VARIABLE]: JSON.stringify(order) },
  };
}
