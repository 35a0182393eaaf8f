import { join } from 'node:path';
import type { AccountState } from '../agents/accounts/capacity.js';
import { runningEngine, workflowUrl, type Engine } from '../engine/running.js';
import { messageOf } from '../platform/errors.js';
import { listFolder, readJsonIfExists } from '../platform/files/files.js';
import type { Home } from '../platform/home.js';
import type { PoolView } from '../pool/client/states.js';
import { listHomeRuns } from '../run/folder/list.js';
import { byNeed } from '../run/state/needs.js';
import type { AccountRow, Overview, RunRow } from './api.js';
import { NO_POOL, withPool } from './pool.js';
import { folderOf, projectsOf } from './projects.js';
import { rowsOf } from './row.js';

/** Shows only limits that still apply. A usage window that has reset since the agent reported it is left out. */
export function accountRow(key: string, account: AccountState, runs: RunRow[], now: number): AccountRow | undefined {
  const out = account.out && account.out.until > now ? account.out : null;
  const windows = account.usage?.windows.filter(({ resetsAt }) => resetsAt > now) ?? [];
  if (!out && windows.length === 0) return undefined;
  const waiting = runs.filter((run) => run.resumesAt !== null && account.waiting.includes(run.key)).length;
  return { key, driver: account.driver ?? 'agent', out, windows, overage: account.usage?.overage ?? false, waiting };
}

async function accountsOf(home: Home, runs: RunRow[], report: (problem: string) => void): Promise<AccountRow[]> {
  const folder = join(home.dir, 'accounts');
  const names = (await listFolder(folder)).filter((name) => name.endsWith('.json'));
  const rows = names.map((name) =>
    readJsonIfExists<AccountState>(join(folder, name))
      .then((account) => account && accountRow(name, account, runs, Date.now()))
      .catch((error: unknown) => report(`${join(folder, name)}: ${messageOf(error)}`)),
  );
  return (await Promise.all(rows)).flatMap((row) => row ?? []);
}

/** The link to Temporal's list of workflows, filtered to leave out the engine's own. */
function runsInTemporal(engine: Engine | null): string | null {
  const query = ['story', 'build', 'task'].map((type) => `\`WorkflowType\`="${type}"`).join(' OR ');
  return workflowUrl(engine, '')?.replace(/\/$/, `?query=${encodeURIComponent(query)}`) ?? null;
}

export async function overviewOf(home: Home, pool: PoolView = NO_POOL): Promise<Overview> {
  const problems = pool.problem ? [pool.problem] : [];
  const report = (problem: string): void => void problems.push(problem);
  const engine = runningEngine(home);
  const listed = withPool(listHomeRuns(home.dir, report), pool).sort((a, b) => byNeed(a.state, b.state));
  const runs = await rowsOf(
    listed.map(({ state }) => state),
    home,
    engine,
    pool.runs,
  );
  return {
    engine: { up: engine !== null, temporalUrl: runsInTemporal(engine) },
    projects: projectsOf(listed).map(({ key, name, latest }) => ({ key, name, ...folderOf(latest) })),
    runs,
    accounts: await accountsOf(home, runs, report),
    problems,
  };
}
