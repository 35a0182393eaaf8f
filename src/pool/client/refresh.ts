import { UserError } from '../../platform/errors.js';
import { say } from '../../platform/terminal/output.js';
import { storyIdOf } from '../../project/stories/file-names.js';
import { unmergedAmong, wavesAmong, type RefreshOptions } from '../../refresh/admit.js';
import { Skipped, refreshWaves } from '../../refresh/run-waves.js';
import { EXIT_INTERRUPTED } from '../../run/follow/endings.js';
import type { ProjectFolders } from '../../run/handle/locate.js';
import { refuse } from '../../run/transitions/refusals.js';
import { answerIn, type RemoteSummary } from './connection.js';
import { Checkpoints, type Fetched } from './fetched.js';
import { exitCodeOf, followRemote, onceAnswered, printRemote } from './follow.js';
import { rereadStory, submitStory, withPool } from './run.js';

/**
 * Refreshes stories in the pool. The worker that takes a story decides whether it needs a refresh, since its clone has
 * the remote's branches.
 */
export function refreshInPool(place: ProjectFolders, names: string[], options: RefreshOptions): Promise<number> {
  const { abort, detach, json } = options;
  const asList = Boolean(names.length > 1 || options.stack || options.all);
  return withPool(place, 'Refreshing a story in the pool', async (connection, remote) => {
    const ids = names.map(storyIdOf);
    const seen = (await connection.list(remote.key)).filter(({ id }) => asList || ids.includes(id));
    const found = await new Checkpoints(place, remote).read(seen, asList ? 'all' : ids);
    const named = ids.map((id) => {
      const one = found.find(({ run }) => run.id === id);
      if (!one) throw new UserError(`The pool has no run ${id}.`, { next: 'Leave --pool out.' });
      if (!one.state.refresh) refuse(one.state, { type: abort && !asList ? 'abort-refresh' : 'refresh' });
      return one;
    });
    const known = found.filter(({ state }) => state.delivered);
    const { waves, needs } = wavesAmong(known, options.all ? await unmergedAmong(known) : named, options);
    const runs = new Map(found.flatMap(({ run }) => (waves.flat().includes(run.id) ? [[run.id, run] as const] : [])));
    const skipped = new Skipped();
    const requestIds = new Map<string, string>();
    let isRefused = false;

    const isInterrupted = await refreshWaves<RemoteSummary>(
      { waves, needs: abort ? new Map() : needs, asList },
      skipped,
      {
        async begin(id) {
          const { run, state } = found.find((one) => one.run.id === id) as Fetched;
          if (abort && !state.refresh) return undefined;
          // A refresh that is already under way is only followed.
          if (abort || !state.refresh || !run.isOpen || state.hold) {
            const type = abort ? 'abort-refresh' : state.refresh ? 'run' : 'refresh';
            const requestId = await submitStory(
              connection,
              remote,
              await rereadStory(place, remote, run, options.base),
              { type },
              run,
            );
            if (requestId) requestIds.set(run.workflow_id, requestId);
          }
          return { ...((await connection.look(run.workflow_id)) as RemoteSummary), news: run.news };
        },
        async follow(started) {
          const followed = await (detach
            ? onceAnswered(connection, started, requestIds)
            : followRemote(connection, started, { ...options, requestIds }));
          for (const run of followed.runs) {
            const { refusal, isNeedless } = answerIn(run, requestIds.get(run.workflow_id)) ?? {};
            if (refusal && isNeedless) skipped.needless.set(run.id, refusal);
            else if (refusal) skipped.refuse(run.id, refusal);
            runs.set(run.id, run);
          }
          isRefused ||= followed.exitCode === 1;
          return followed.exitCode;
        },
        isUnfinished: (id) => (runs.get(id)?.status ?? 'completed') !== 'completed',
      },
    );

    const all = [...runs.values()];
    isRefused ||= skipped.refused.size > 0;
    const exitCode = isInterrupted ? EXIT_INTERRUPTED : (detach ? 0 : exitCodeOf(all)) || Number(isRefused);
    const shown = json ? all : all.filter(({ id }) => !skipped.has(id));
    if (json || shown.length > 0) printRemote({ runs: shown, exitCode }, { json, asList });
    skipped.print(json, shown.length > 0);
    if (all.length === 0) say('The pool has no completed story to refresh.');
    return exitCode;
  });
}
