import { runningEngine } from '../engine/running.js';
import { messageOf } from '../platform/errors.js';
import type { Home } from '../platform/home.js';
import type { RemoteSummary } from '../pool/client/connection.js';
import { findRemoteRuns } from '../pool/client/find.js';
import { branchStatusesOf, nextCommandWith, type BranchStatus } from '../run/branch/branch-status.js';
import { listHomeRuns } from '../run/folder/list.js';
import type { Link } from '../run/handle/engine-connection.js';
import { checkHealth, type Health } from '../run/handle/health.js';
import { locateRun, readRuns, type LocatedRun, type ProjectFolders } from '../run/handle/locate.js';
import { byNeed } from '../run/state/needs.js';
import type { StatusJson } from '../run/view/status-json.js';
import { statusJson } from '../run/view/status-json.js';
import { upcomingRuns } from '../schedules/upcoming.js';

/** One run, the runs of one project, or with no `place` every run of the home. */
export interface Selection {
  home: Home;
  place?: ProjectFolders;
  id?: string;
}

type Found = Pick<LocatedRun, 'state' | 'recordOnly' | 'home'>;

export interface ShownRun extends Health, Found {
  json: StatusJson & BranchStatus & { warnings?: string[] };
}

export interface Listing {
  /** The runs that need a person come first. */
  runs: ShownRun[];
  /** Runs on other machines. */
  remote: RemoteSummary[];
  /** A line for each scheduled run of the project. */
  upcoming: string[];
  /** Runs that could not be read. */
  problems: string[];
  /** The engine had died, and this command started it again. */
  revived: boolean;
}

async function find({ home, place, id }: Selection, report: (problem: string) => void): Promise<Found[]> {
  if (id !== undefined) return [await locateRun(id)];
  if (place) return readRuns(place, report);
  return listHomeRuns(home.dir, report).map(({ state }) => ({ state, home, recordOnly: false }));
}

export async function listRuns(subject: Selection, link: Link): Promise<Listing> {
  const problems: string[] = [];
  const isOne = subject.id !== undefined;
  const remote = await findRemoteRuns(subject).catch((error: unknown) => {
    if (isOne) throw error;
    problems.push(`The runs in the pool are not listed. ${messageOf(error)}`);
    return [];
  });
  const found = isOne && remote.length > 0 ? [] : await find(subject, (problem) => problems.push(problem));
  const wasDown = runningEngine(subject.home) === null;
  const check = (run: Found): Promise<Health> =>
    checkHealth(run, link).catch((error: unknown) => {
      problems.push(`${run.state.id}: ${messageOf(error)}`);
      return {};
    });
  const healths = await Promise.all(found.map(check));
  const branches = await branchStatusesOf(
    subject.home.dir,
    found.map(({ state }) => state),
  );
  const engine = link.engine();
  const runs = found.map((run, at): ShownRun => {
    const { trouble, live } = healths[at] ?? {};
    const json = statusJson(run.state, run.recordOnly ? null : engine, trouble, live?.activeMs);
    const branch = branches[at] as BranchStatus;
    if (branch.stale || branch.conflicts.length > 0) json.next_command = nextCommandWith(run.state, branch);
    return { ...run, ...healths[at], json: { ...json, ...branch, warnings: live?.warnings } };
  });
  runs.sort((a, b) => byNeed(a.state, b.state));
  const upcoming = subject.place && !isOne ? await upcomingRuns(subject.place) : [];
  return { runs, remote, upcoming, problems, revived: wasDown && engine !== null };
}
