import { UserError, messageOf } from '../../platform/errors.js';
import { print, say } from '../../platform/terminal/output.js';
import { unmergedAmong, wavesAmong, type RefreshOptions } from '../../refresh/admit.js';
import { EXIT_INTERRUPTED } from '../../run/follow/endings.js';
import type { ProjectFolders } from '../../run/handle/locate.js';
import { runIdOf } from '../../run/handle/shell.js';
import { refuse } from '../../run/transitions/refusals.js';
import { answerIn, type Sighting } from './connection.js';
import { Checkpoints, type Fetched } from './fetched.js';
import { exitCodeOf, followRemote, onceAnswered, printRemote } from './follow.js';
import { handIn, orderAgain, withPool } from './run.js';

/** The worker that takes each story up finds out whether it needs a refresh, since its clone has the remote's branches. */
export function refreshInPool(place: ProjectFolders, names: string[], options: RefreshOptions): Promise<number> {
  const { abort, detach, json } = options;
  const asList = Boolean(names.length > 1 || options.stack || options.all);
  return withPool(place, 'Refreshing a story in the pool', async (line, remote) => {
    const ids = names.map(runIdOf);
    const seen = (await line.list(remote.key)).filter(({ id }) => asList || ids.includes(id));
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
    const [remarks, inTheWay] = [new Map<string, string>(), new Set<string>()];
    let [isRefused, isInterrupted] = [false, false];

    /** Gives the id of the request that awaits an answer, if any. A refresh that is under way is only followed. */
    async function begin({ run, state }: Fetched): Promise<string | undefined> {
      if (!abort && state.refresh && run.isOpen && !state.hold) return undefined;
      const type = abort ? 'abort-refresh' : state.refresh ? 'run' : 'refresh';
      return handIn(line, remote, await orderAgain(place, remote, run, options.base), { type }, run);
    }

    for (const wave of waves) {
      const [letters, started] = [new Map<string, string>(), [] as Sighting[]];
      for (const one of found.filter(({ state }) => wave.includes(state.id) && (state.refresh || !abort))) {
        const { id, workflow_id } = one.run;
        const awaited = abort ? undefined : needs.get(id)?.find((need) => inTheWay.has(need));
        try {
          if (awaited) throw new UserError(`It waits for ${awaited}.`);
          const letter = await begin(one);
          if (letter) letters.set(workflow_id, letter);
          started.push({ ...((await line.look(workflow_id)) as Sighting), news: one.run.news });
        } catch (error) {
          if (!asList || !(error instanceof UserError)) throw error;
          remarks.set(id, `${id} was not refreshed. ${messageOf(error)}`);
          inTheWay.add(id);
          isRefused ||= !awaited;
        }
      }
      if (started.length === 0) continue;
      const followed = await (detach
        ? onceAnswered(line, started, letters)
        : followRemote(line, started, { ...options, letters }));
      for (const run of followed.runs) {
        const { refusal, isNeedless } = answerIn(run, letters.get(run.workflow_id)) ?? {};
        if (refusal) remarks.set(run.id, isNeedless ? refusal : `${run.id} was not refreshed. ${refusal}`);
        if (run.status !== 'completed' || (refusal && !isNeedless)) inTheWay.add(run.id);
        runs.set(run.id, run);
      }
      isRefused ||= followed.exitCode === 1;
      if ((isInterrupted = followed.exitCode === EXIT_INTERRUPTED)) break;
    }

    const all = [...runs.values()];
    const exitCode = isInterrupted ? EXIT_INTERRUPTED : (detach ? 0 : exitCodeOf(all)) || Number(isRefused);
    const shown = json ? all : all.filter(({ id }) => !remarks.has(id));
    if (json || shown.length > 0) printRemote({ runs: shown, exitCode }, { json, asList });
    if (remarks.size > 0) (json ? say : print)([...remarks.values()].join('\n'));
    if (all.length === 0) say('The pool has no completed story to refresh.');
    return exitCode;
  });
}
