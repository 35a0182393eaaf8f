import { UserError, messageOf } from '../../platform/errors.js';
import { print, say } from '../../platform/terminal/output.js';
import { findRemoteRuns } from '../../pool/client/find.js';
import { isPooled } from '../../pool/names.js';
import type { Graph } from '../../project/stories/graph.js';
import {
  abortRefresh,
  admitRefresh,
  refuseUnrefreshable,
  unmergedAmong,
  wavesAmong,
  type RefreshOptions,
} from '../../refresh/admit.js';
import { EXIT_INTERRUPTED, exitCodeOf } from '../../run/follow/endings.js';
import { follow, printOutcome } from '../../run/follow/follow.js';
import { withLink, type Link } from '../../run/handle/engine-connection.js';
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

/** How each story stands, and which of them were left alone, with why. */
interface Tally {
  states: Map<string, RunState>;
  needless: Map<string, string>;
  refused: Map<string, string>;
  held: Map<string, string>;
  interrupted: boolean;
}

const isDelivered = ({ state }: LocatedRun): boolean => state.kind === 'story' && state.delivered !== null;

async function locateOwn(place: ProjectFolders, name: string): Promise<LocatedRun> {
  const foreign = await deliveredElsewhere(place, name);
  if (!foreign) return locateRun(name);
  throw new UserError(`${foreign.id} is completed on ${foreign.branch}, but neither its run nor its record is here.`, {
    next: `Refresh it where it ran, or copy its record from there to ${foreign.where.record}.`,
  });
}

async function areInPool(names: string[]): Promise<boolean> {
  const far = (await Promise.all(names.map((id) => findRemoteRuns({ id })))).flat();
  const inPool = far.filter(({ workflow_id }) => isPooled(workflow_id)).map(({ id }) => id);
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
    const tally: Tally = { states, needless: new Map(), refused: new Map(), held: new Map(), interrupted: false };
    if (options.abort) {
      for (const run of known.filter(({ state }) => states.has(state.id) && (state.refresh || !asList)))
        states.set(run.state.id, await abortRefresh(link, run));
    } else {
      const left = [...waves];
      while (left.length > 0 && !tally.interrupted)
        await refreshWave(link, left.shift() as string[], needs, tally, options, asList);
      if (left.length > 0)
        say(`Not started: ${left.flat().join(' ')}. Give the same command again to go on with the stack.`, 'yellow');
    }
    return conclude(link, tally, options.json, asList);
  });
}

async function refreshWave(
  link: Link,
  wave: string[],
  needs: Graph,
  tally: Tally,
  options: RefreshOptions,
  isOneOfMany: boolean,
): Promise<void> {
  const { states, needless, refused, held } = tally;
  const isInTheWay = (id: string): boolean => refused.has(id) || held.has(id) || states.get(id)?.completed === false;
  const started: RunState[] = [];
  for (const id of wave) {
    const awaited = needs.get(id)?.find(isInTheWay);
    if (awaited) {
      held.set(id, `${id} was not refreshed: it waits for ${awaited}.`);
      continue;
    }
    try {
      const admission = await admitRefresh(await locateRun(id), options.base);
      if ('reason' in admission) needless.set(id, admission.reason);
      else started.push(await admission.begin(link));
    } catch (error) {
      if (!isOneOfMany || !(error instanceof UserError)) throw error;
      refused.set(id, `${id} was not refreshed. ${messageOf(error)}`);
    }
  }
  const followed = options.detach || started.length === 0 ? undefined : await follow(link, started, options);
  for (const state of followed?.states ?? started) states.set(state.id, state);
  tally.interrupted = followed?.exitCode === EXIT_INTERRUPTED;
}

function conclude(link: Link, tally: Tally, json: boolean | undefined, asList: boolean): number {
  const all = [...tally.states.values()];
  const remarks = new Map([...tally.needless, ...tally.held, ...tally.refused]);
  const exitCode = tally.interrupted ? EXIT_INTERRUPTED : exitCodeOf(all) || (tally.refused.size > 0 ? 1 : 0);
  const states = json ? all : all.filter(({ id }) => !remarks.has(id));
  if (json || states.length > 0) printOutcome(link, { states, exitCode }, { json, asList });
  if (remarks.size > 0) (json ? say : print)(`${states.length > 0 ? '\n' : ''}${[...remarks.values()].join('\n')}`);
  if (all.length === 0) say('There is no completed story to refresh.');
  return exitCode;
}
