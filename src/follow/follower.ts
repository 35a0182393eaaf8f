// Polls the forge for one project, and picks the pull requests that are worth reading.
import { join } from 'node:path';
import { TrackerError } from '../outbound/errors.js';
import { messageOf } from '../platform/errors.js';
import { oneLine } from '../platform/text.js';
import { saveReceipt } from '../run/branch/pull-receipt.js';
import type { WorkflowAccess } from '../run/handle/workflow.js';
import { statusOf } from '../run/state/status.js';
import { isInConflict } from './branch.js';
import type { News, Tended } from './protocol.js';
import { pollMsOf, restMs } from './rules.js';
import { tend } from './tend.js';
import { accessOf, listFollowed, openView, readFollowed, type Followed, type View } from './view.js';

/**
 * Reading one pull request takes about five requests. At a poll a minute, this many routine looks stay within GitHub's
 * 5,000 an hour even if none is answered with 304.
 */
const ROUTINE_LOOKS = 12;
/** This keeps a burst of changes under GitHub's limit for one minute. */
const URGENT_LOOKS = 50;
/** GitHub blocks a client that keeps sending a bad token. */
const POLLS_WHEN_STUCK = 10;

interface Seen {
  /** Changes when anything that the rules go by does, as far as one look at the project shows. */
  signature: string;
  changedAt: number;
  /** 0 if it has not been read since the worker started, and undefined if it has changed since it was read. */
  readAt: number | undefined;
}

/** All that it holds is a cache. A new worker reads each pull request again, those that changed last first. */
export class Follower {
  readonly #seen = new Map<string, Seen>();
  #view: View | undefined;
  #hasProblem = true;
  /** The end of a rate limit. It is checked here, since any Temporal client can wake the workflow sooner. */
  #notBefore = 0;

  constructor(
    private readonly engine: WorkflowAccess,
    private readonly project: string,
  ) {}

  async look(): Promise<News> {
    this.#view = undefined;
    const all = await listFollowed(this.engine.home.dir, this.project);
    const [first] = all;
    if (!first) return { stories: [], waitMs: null };
    if (this.#notBefore > Date.now()) return { stories: [], waitMs: this.#notBefore - Date.now() };
    let pollMs = pollMsOf({});
    try {
      const access = await accessOf(first.state);
      pollMs = pollMsOf(access.config);
      const view = await openView(first.state, access);
      const tips = await view.git.run(['for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads']);
      const local = new Map(tips.split('\n').map((line) => line.split(' ') as [string, string]));
      for (const one of all) await this.#note(one, view, local.get(one.state.branch));
      if (this.#hasProblem) for (const { state } of all) await saveReceipt(state, { problem: null });
      [this.#view, this.#hasProblem] = [view, false];
      return { stories: this.#dueAmong(all, pollMs), waitMs: pollMs };
    } catch (error) {
      for (const one of all) await this.#report(one, error);
      const polls = error instanceof TrackerError && error.stuck ? POLLS_WHEN_STUCK : 1;
      return { stories: [], waitMs: Math.max(polls * pollMs, this.#notBefore - Date.now()) };
    }
  }

  /** `id` may come from any Temporal client, so only a story that the last look found counts. */
  async tend(id: string): Promise<Tended> {
    const [view, seen] = [this.#view, this.#seen.get(id)];
    const followed = seen && (await readFollowed(join(this.engine.home.dir, 'runs', this.project, id)));
    if (!view || !followed) return 'nothing';
    try {
      const done = await tend(this.engine, view, followed);
      seen.readAt = Date.now();
      return done;
    } catch (error) {
      // Once the forge as a whole has failed, it is asked nothing more until the next look. A story's own trouble,
      // such as a hook that refuses the push, is tried again ever more rarely.
      if (error instanceof TrackerError && error.general) this.#view = undefined;
      else seen.readAt = Date.now();
      await this.#report(followed, error);
      return 'held-up';
    }
  }

  async #note({ state, following }: Followed, view: View, tip: string | undefined): Promise<void> {
    const { config, open, heads } = view;
    const pull = open.get(following.number);
    const signature = JSON.stringify([
      [pull?.updatedAt, pull?.base, heads.get(state.branch), pull && tip && (await isInConflict(view, pull, tip))],
      [tip, statusOf(state), state.delivered, following.at, config.max_pull_request_rounds, config.max_run_cost_usd],
    ]);
    const seen = this.#seen.get(state.id);
    if (seen?.signature === signature) return;
    const changedAt = seen || !pull ? Date.now() : Math.max(pull.updatedAt, state.updatedAt, following.at);
    this.#seen.set(state.id, { signature, changedAt, readAt: seen || !pull ? undefined : 0 });
  }

  #dueAmong(all: Followed[], pollMs: number): string[] {
    const now = Date.now();
    const known = all.map(({ state: { id } }) => ({ id, ...(this.#seen.get(id) as Seen) }));
    const urgent = known.filter(({ readAt }) => readAt === undefined);
    const routine = known
      .filter(({ readAt, changedAt }) => readAt !== undefined && now - readAt >= restMs(now - changedAt, pollMs))
      .sort((a, b) => (a.readAt ?? 0) - (b.readAt ?? 0) || b.changedAt - a.changedAt);
    return [...urgent.slice(0, URGENT_LOOKS), ...routine.slice(0, ROUTINE_LOOKS)].map(({ id }) => id);
  }

  async #report({ state }: Followed, error: unknown): Promise<void> {
    const { until = 0, stuck = false } = error instanceof TrackerError ? error : {};
    this.#notBefore = Math.max(this.#notBefore, until);
    this.#hasProblem ||= !this.#view;
    const next = stuck ? `Then \`storyrun pr ${state.id} --follow\` goes on with it.` : 'It will be tried again.';
    await saveReceipt(state, { problem: `${oneLine(messageOf(error), 800)} ${next}` });
  }
}
