import { access, constants, statfs } from 'node:fs/promises';
import { execa } from 'execa';
import { describePayer } from '../../agents/drivers/driver.js';
import { checkAccount } from '../../agents/drivers/index.js';
import { findServerBinary } from '../../engine/binary.js';
import { configuredCluster, connectionSettings } from '../../engine/cluster.js';
import type { Cluster } from '../../engine/records.js';
import { runningEngine } from '../../engine/running.js';
import { UserError, messageOf } from '../../platform/errors.js';
import { listFolder } from '../../platform/files/files.js';
import { homeDir, openHome } from '../../platform/home.js';
import type { Env } from '../../platform/processes/variables.js';
import { isAtLeast } from '../../platform/versions.js';
import { findUpward } from '../../project/find.js';
import type { AgentChoice } from '../../run/transitions/fallback.js';
import { brokenBy, type Check } from './checks.js';

const OLDEST = { node: '20.5', git: '2.32' };
const LOW_DISK_BYTES = 1024 ** 3;

type Answer = string | Omit<Check, 'name'>;

/** Runs one check. If `ask` returns text the check is ok, and if it throws the check is broken. */
export async function check(name: string, ask: () => Promise<Answer>): Promise<Check> {
  try {
    const answer = await ask();
    return typeof answer === 'string' ? { name, status: 'ok', message: answer } : { name, ...answer };
  } catch (error) {
    return brokenBy(name, error);
  }
}

function recent(program: keyof typeof OLDEST, version: string | undefined): string {
  if (version && isAtLeast(version, OLDEST[program])) return version;
  throw new UserError(version ? `${version} is too old.` : `${program} is not on PATH.`, {
    next: `Install ${program} ${OLDEST[program]} or later.`,
  });
}

async function git(): Promise<Answer> {
  const { stdout } = await execa('git', ['version'], { reject: false });
  return recent('git', /\d+\.\d+(\.\d+)?/.exec(stdout ?? '')?.[0]);
}

async function reach(cluster: Cluster): Promise<Answer> {
  const { Connection } = await import('@temporalio/client');
  const { address, namespace } = cluster;
  const connection = Connection.lazy(connectionSettings(cluster));
  try {
    await connection.withDeadline(Date.now() + 10_000, () =>
      connection.workflowService.describeNamespace({ namespace }),
    );
    return `The cluster at ${address} answers, for namespace ${namespace}.`;
  } catch (error) {
    throw new UserError(`Cannot use namespace ${namespace} at ${address}: ${messageOf(error)}`, {
      next: 'Check the cluster, or remove TEMPORAL_ADDRESS and the Temporal profile to use the embedded server.',
    });
  } finally {
    await connection.close();
  }
}

async function temporal(): Promise<Answer> {
  const cluster = await configuredCluster();
  if (cluster) return reach(cluster);
  const evidence: string[] = [];
  const binary = await findServerBinary(process.env, evidence);
  if (binary) return `Embedded server ${binary.version}, from ${binary.path}`;
  const next = 'The first run installs it, which needs the network. `storyrun up` does it now.';
  return {
    status: 'warning',
    message: 'The Temporal server, which keeps runs going, is not installed yet.',
    next,
    evidence,
  };
}

async function home(): Promise<Answer> {
  const dir = homeDir();
  const nearest = (await findUpward(dir, ['.'])) ?? dir;
  const next = 'Set STORYRUN_HOME to another folder.';
  // With a slash at its end, a path that is no folder fails too.
  await access(`${nearest}/`, constants.W_OK).catch(() => {
    throw new UserError(`${dir} cannot be written.`, { next });
  });
  const { blocks, bavail, bsize } = await statfs(nearest);
  if (blocks && bavail * bsize < LOW_DISK_BYTES)
    return { status: 'warning', message: `${dir} has less than 1 GB free.`, next: `Make room. Or: ${next}` };
  return `storyrun keeps its own data in ${dir}`;
}

async function engine(): Promise<Answer> {
  const running = (await listFolder(homeDir())).includes('identity') ? runningEngine(await openHome()) : null;
  return running
    ? `Running storyrun ${running.version} on ${running.address}.`
    : "storyrun's background process is not running. The first command that needs it starts it.";
}

export const checkMachine = (): Promise<Check[]> =>
  Promise.all([
    check('node', async () => recent('node', process.versions.node)),
    check('git', git),
    check('temporal', temporal),
    check('home', home),
    check('engine', engine),
  ]);

export const checkAgent = (
  { agent, by }: Pick<AgentChoice, 'agent'> & Partial<AgentChoice>,
  env: Env,
  cwd: string,
): Promise<Check> =>
  check('agent', async () => {
    const { abilities, ...account } = await checkAccount(agent, env, cwd);
    const which = abilities
      ? ` It is ${abilities.name}${abilities.model ? `, whose default model is ${abilities.model}` : ''}.`
      : '';
    const message = `The ${by?.fallback ? 'fallback ' : ''}agent uses the ${agent.driver} driver.${which} Paid by ${describePayer(account)}.`;
    return { status: 'ok', message, evidence: abilities?.lacks };
  });
