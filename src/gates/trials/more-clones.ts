// Single test files can run in several clones at once. Each clone has its own setup and STORYRUN_TREE_ID.
import { availableParallelism, loadavg } from 'node:os';
import { MAX_CLONES } from '../../platform/git/workspace/layout.js';
import { parseHost } from '../../platform/sandbox/hosts.js';
import { sandboxOf, type WithSandbox } from '../../platform/sandbox/settings.js';
import type { TestedChange } from '../diff/read-change.js';
import { readSetup } from '../trees/setup-state.js';
import { passesAlone } from './variant.js';

/** Tests that met at a port of this machine would fail by chance, and seem to have caught a mutant. */
export function hasOwnPorts(config: WithSandbox): boolean {
  const sandbox = sandboxOf(config);
  return !!sandbox && sandbox.kind !== 'seatbelt' && !sandbox.allowed_hosts.some((host) => parseHost(host)?.isLoopback);
}

/** One core of the load is the gates' own. */
const freeCores = (): number => Math.round(availableParallelism() - Math.max(0, loadavg()[0]! - 1));

/** How many clones finish `workMs` of trials soonest, if each further one first takes `setupMs`. */
export const cloneCount = (workMs: number, setupMs: number, cores: number): number =>
  Math.max(1, Math.min(MAX_CLONES, cores, Math.floor(workMs / (setupMs + 1000))));

/** The clones that take part in a series of trials. Those after the first join in as they become ready. */
export class Clones {
  private readonly ready: number[] = [0];
  private readonly all: Promise<TestedChange | undefined>[];

  /** Each further clone is ready once `files` have passed in it. */
  static async open(change: TestedChange, files: string[], workMs: number): Promise<Clones> {
    const { context, earlierProof } = change;
    const count = await context.step.once('clones', async () => {
      if (earlierProof || files.length === 0 || !hasOwnPorts(context.config)) return 1;
      const { ready } = await readSetup(context, 'clone');
      return cloneCount(workMs, ready?.ms ?? 0, (context.freeCores ?? freeCores)());
    });
    return new Clones(change, files, count);
  }

  private constructor(
    private readonly first: TestedChange,
    files: string[],
    count: number,
  ) {
    const { context, candidate } = first;
    this.all = Array.from({ length: count }, async (_, at) => {
      if (at === 0) return first;
      const change = { ...first, context: { ...context, workspace: context.workspace.inClone(at + 1) } };
      for (const file of files) if (!(await passesAlone(change, candidate, file))) return undefined;
      this.ready.push(at);
      return change;
    });
    // `close` throws the error. Until then it must not count as unhandled.
    void Promise.allSettled(this.all);
  }

  /** The choice is recorded, so a step that is entered again finds each trial in the clone where it began. */
  async readyFor(round: number): Promise<TestedChange[]> {
    if (this.all.length === 1) return [this.first];
    const ready = await this.first.context.step.once(`clones-${round}`, async () => [...this.ready]);
    return (await Promise.all(ready.map((at) => this.all[at]))).flatMap((change) => change ?? []);
  }

  /** Waits for the setups that are still running. */
  close(): Promise<unknown> {
    return allOrFirstError(this.all);
  }
}

/** Unlike `Promise.all`, it leaves no work going on behind an error. */
export async function allOrFirstError<T>(work: Promise<T>[]): Promise<T[]> {
  await Promise.allSettled(work);
  return Promise.all(work);
}
