import {
  isAlive,
  processTable,
  signalProcess,
  type ProcessIdentity,
  type ProcessTable,
} from '../processes/processes.js';
import type { Env } from '../processes/variables.js';
import { waitUntil } from '../processes/wait-until.js';

const MARKER_PREFIX = 'STORYRUN_JOB_';
const INTERRUPT_MS = 1200;
const TERMINATE_MS = 500;
const KILL_MS = 5000;

/** Each job has a variable of its own, so that a job within a job carries both. */
export function markerOf({ pid, started }: ProcessIdentity): string {
  return `${MARKER_PREFIX}${pid}_${started.replace(/\W/g, '')}`;
}

export const isMarker = (name: string): boolean => name.startsWith(MARKER_PREFIX);

/** The markers of the jobs that this process is itself a part of. */
export function inheritedMarkers(): Env {
  const names = Object.keys(process.env).filter(isMarker);
  return Object.fromEntries(names.map((name) => [name, '1']));
}

/** Everything that a job started, whatever session or parent it has by now. */
export class JobProcesses {
  constructor(
    private readonly supervisor: ProcessIdentity,
    public members: ProcessIdentity[] = [],
    private readonly table: ProcessTable = processTable,
  ) {}

  /** Follows the known members to their children and process groups, which finds those that dropped the marker. */
  track(pids: number[] = [], group?: number, all = this.table.all()): ProcessIdentity[] {
    const living = all.filter(({ pid }) => pid !== process.pid);
    const known = new Map(this.members.map(({ pid, started }) => [pid, started]));
    const found = new Set<number>();
    const groups = new Set([group]);
    for (let before = -1; before < found.size;) {
      before = found.size;
      for (const { pid, started, parent, group } of living) {
        if (known.get(pid) !== started && !pids.includes(pid) && !found.has(parent) && !groups.has(group)) continue;
        found.add(pid);
        groups.add(group);
      }
    }
    this.members = living.filter(({ pid }) => found.has(pid)).map(({ pid, started }) => ({ pid, started }));
    return this.members;
  }

  /**
   * Like `track`, but also searches for the job's environment marker, which finds processes that detached between two
   * checks.
   */
  search(): ProcessIdentity[] {
    const all = this.table.all();
    const marked = this.table.startedSinceWithEnv(`${markerOf(this.supervisor)}=`, this.supervisor, all);
    return this.track(marked, undefined, all);
  }

  /** The command is interrupted first, since an agent then reports what it spent. */
  async end(command?: ProcessIdentity): Promise<void> {
    if (command && isAlive(command)) {
      this.signal('SIGINT');
      await waitUntil(INTERRUPT_MS, () => !isAlive(command));
    }
    if (!this.signal('SIGTERM')) return;
    await waitUntil(TERMINATE_MS, () => !this.members.some(isAlive));
    await this.kill();
  }

  async kill(): Promise<void> {
    // The wait is limited, because a process that is stuck in the kernel survives even SIGKILL.
    await waitUntil(KILL_MS, () => !this.signal('SIGKILL'));
  }

  private signal(signal: NodeJS.Signals): boolean {
    const reached = this.search().filter((member) => signalProcess(member, signal));
    // A frozen process handles no signal until it runs again.
    if (signal !== 'SIGKILL') for (const member of reached) signalProcess(member, 'SIGCONT');
    return reached.length > 0;
  }
}
