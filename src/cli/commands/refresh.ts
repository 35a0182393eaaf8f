import { UserError } from '../../platform/errors.js';
import { say } from '../../platform/terminal/output.js';
import { findRemoteRuns } from '../../pool/client/find.js';
import { isPooled } from '../../pool/names.js';
import {
  abortRefresh,
  admitRefresh,
  refuseUnrefreshable,
  unmergedAmong,
  wavesAmong,
  type RefreshOptions,
} from '../../refresh/admit.js';
import { Skipped, refreshWaves } from '../../refresh/run-waves.js';
import { EXIT_INTERRUPTED, exitCodeOf } from '../../run/follow/endings.js';
import { follow, printOutcome } from '../../run/follow/follow.js';
import { withLink } from '../../run/handle/engine-connection.js';
import {
  findProjectFolders,
  locateRun,
  readRuns,
  type LocatedRun,
  type ProjectFolders,
} from '../../run/handle/locate.js';
import { refuseOwnTurn } from '../../run/handle/shell.js';
import { deliveredElsewhere } from '../../run/start/elsewhere.js';
import type { RunState } from '../../run/state/state.js';

const isDelivered = ({ state }: LocatedRun): boolean => state.kind === 'story' && state.delivered !== null;

async function locateOwn(place: ProjectFolders, name: string): Promise<LocatedRun> {
  const foreign = await deliveredElsewhere(place, name);
  if (!foreign) return locateRun(name);
  throw new UserError(`${foreign.id} is completed on ${foreign.branch}, but neither its run nor its record is here.`, {
    next: `Refresh it where it ran, or copy its record from there to ${foreign.where.record}.`,
  });
}

async function areInPool(names: string[]): Promise<boolean> {
  const remote = (await Promise.all(names.map((id) => findRemoteRuns({ id })))).flat();
  const inPool = remote.filter(({ workflow_id }) => isPooled(workflow_id)).map(({ id }) => id);
  if (inPool.length === 0 || inPool.length === names.length) return inPool.length > 0;
  throw new UserError(`Only some of these stories are in the pool: ${inPool.join(' ')}.`, {
    next: 'Refresh those with a command of their own.',
  });
}

export default async function refresh(names: string[], options: RefreshOptions): Promise<number> {
  if (names.length > 0 === Boolean(options.all))
    throw new UserError('Give either stories or --all.', { next: 'For example: storyrun refresh story-001 --stack' });
  names.forEach(refuseOwnTurn);
  const place = await findProjectFolders();
  if (options.pool || (await areInPool(names)))
    return (await import('../../pool/client/refresh.js')).refreshInPool(place, names, options);
  const named = await Promise.all(names.map((name) => locateOwn(place, name)));
  named.forEach(refuseUnrefreshable);
  const asList = Boolean(names.length > 1 || options.stack || options.all);
  const known = asList ? (await readRuns(place, (problem) => say(problem, 'yellow'))).filter(isDelivered) : named;
  const { waves, needs } = wavesAmong(known, options.all ? await unmergedAmong(known) : named, options);
  const ids = waves.flat();

  return withLink(place.home, async (link) => {
    const states = new Map(known.flatMap(({ state }) => (ids.includes(state.id) ? [[state.id, state] as const] : [])));
    const skipped = new Skipped();
    let isInterrupted = false;
    if (options.abort) {
      for (const run of known.filter(({ state }) => states.has(state.id) && (state.refresh || !asList)))
        states.set(run.state.id, await abortRefresh(link, run));
    } else {
      isInterrupted = await refreshWaves<RunState>({ waves, needs, asList }, skipped, {
        async begin(id) {
          const admission = await admitRefresh(await locateRun(id), options.base);
          return 'reason' in admission ? void skipped.needless.set(id, admission.reason) : admission.begin(link);
        },
        async follow(started) {
          const followed = options.detach ? { states: started, exitCode: 0 } : await follow(link, started, options);
          for (const state of followed.states) states.set(state.id, state);
          return followed.exitCode;
        },
        isUnfinished: (id) => states.get(id)?.completed === false,
      });
    }

    const { json } = options;
    const all = [...states.values()];
    const exitCode = isInterrupted ? EXIT_INTERRUPTED : exitCodeOf(all) || Number(skipped.refused.size > 0);
    const shown = json ? all : all.filter(({ id }) => !skipped.has(id));
    if (json || shown.length > 0) printOutcome(link, { states: shown, exitCode }, { json, asList });
    skipped.print(json, shown.length > 0);
    if (all.length === 0) say('There is no completed story to refresh.');
    return exitCode;
  });
}
