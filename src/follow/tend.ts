// Does what one followed pull request needs now. It is safe to repeat after a crash at any point.
import { closeFixedBriefs } from '../backlog/fixed.js';
import { logPull } from '../forge/deliver.js';
import { readFollowing, stopFollowing } from '../forge/following.js';
import type { PullRequest } from '../forge/forge.js';
import { publishPullRequest } from '../forge/pull-request.js';
import { TrackerError } from '../outbound/errors.js';
import { saveReceipt } from '../run/branch/pull-receipt.js';
import { cleanRun } from '../run/folder/clean.js';
import { readPlan } from '../run/folder/store.js';
import { RunHandle, type WorkflowAccess } from '../run/handle/workflow.js';
import { paidRounds, roundUnderWay } from '../run/state/rounds.js';
import { hasEnded } from '../run/state/status.js';
import { baseToMoveOnto, syncBranch } from './branch.js';
import { pointsOfChecks } from './checks.js';
import { Conversation } from './conversation.js';
import { readProgress, saveProgress, type Progress } from './progress.js';
import type { Tended } from './protocol.js';
import { AT_LIMIT, answersOf, cannotJoin, limitReached, stopOf, tooLate } from './replies.js';
import { startRound } from './round.js';
import { limitOf, roundsFor } from './rules.js';
import type { Followed, View } from './view.js';

interface Visit extends Followed {
  engine: WorkflowAccess;
  view: View;
  pull: PullRequest;
  progress: Progress;
  conversation: Conversation;
}

/** What was done, and what `status` is to say about it. */
type Result = [done: Tended, note?: string];

export async function tend(engine: WorkflowAccess, view: View, followed: Followed): Promise<Tended> {
  const { state, following } = followed;
  const pull = view.open.get(following.number) ?? (await view.pulls.get(following.number));
  const progress = await readProgress(state.where.dir);
  const conversation = await Conversation.read(view.repository, pull.number, state, progress);
  const visit = { ...followed, engine, view, pull, progress, conversation };
  if (pull.state !== 'open') return end(visit, pull.state);

  await conversation.say(...stopOf(state));
  const [done, note = null] = state.completed ? await advance(visit) : ['nothing' as const];
  if (await isStillFollowed(visit))
    await saveReceipt(state, { problem: null, follow: { status: 'following', rounds: paidRounds(state), note } });
  return done;
}

/** A command may have stopped the following, or begun it for another pull request. */
const isStillFollowed = async ({ state, following }: Visit): Promise<boolean> =>
  (await readFollowing(state.where.dir))?.at === following.at;

async function advance(visit: Visit): Promise<Result> {
  const { view, state, pull, progress, conversation } = visit;
  const sync = await syncBranch(view, visit, progress);
  if ('problem' in sync) {
    if (sync.isPublic) await conversation.say(cannotJoin(sync.head ?? '', sync.problem));
    return ['held-up', sync.problem];
  }
  const { tip, head } = sync;
  const isUnproven = tip !== state.delivered;
  if (!isUnproven) {
    if (tip !== head || progress.published !== tip) await publish(visit, tip);
    await conversation.say(...answersOf(state, await readPlan(state.where.dir, state.plan)));
    if (tip !== head) return ['pushed'];
  }

  let note: string | undefined;
  const points = await conversation.openPoints();
  try {
    if (tip === head)
      points.push(
        ...(await pointsOfChecks(
          view,
          pull,
          { commit: head, tested: isUnproven ? undefined : state.candidate?.commit },
          conversation,
        )),
      );
  } catch (error) {
    // Some tokens may not read checks. Reviews are followed all the same.
    if (!(error instanceof TrackerError && error.stuck) || error.general) throw error;
    note = `Its checks cannot be read. ${error.message}`;
  }
  const baseRef = await baseToMoveOnto(view, state, pull, tip);
  const rounds = roundsFor(state, { points, tip, isUnproven, baseRef });
  if (rounds.length === 0 && baseRef)
    return ['held-up', `Its refresh onto ${baseRef} was given up, and is not tried again.`];
  if (rounds.length === 0) return ['nothing', note];

  const limit = limitOf(state, view.config);
  if (limit) {
    await conversation.say(limitReached(limit));
    return ['at-limit', `No further round starts. ${limit.message} ${AT_LIMIT}`];
  }
  const refusals = [];
  for (const round of rounds) {
    const refusal = await startRound(visit.engine.home.dir, visit, round);
    if (!refusal) return ['round-started', note];
    refusals.push(refusal);
  }
  return ['held-up', `A round cannot start. ${refusals[0]}`];
}

async function publish({ view: { config, env }, state, progress }: Visit, commit: string): Promise<void> {
  const { pushed, url, notes, action } = await publishPullRequest(state, { config, env, unasked: true, commit });
  if (action === 'merged' || action === 'closed') throw new TrackerError(`It has just been ${action}.`);
  if (pushed) await logPull(state, commit, [`Pull request updated: ${url}`, ...notes].join(' '), 'good');
  await saveProgress(
    state.where.dir,
    Object.assign(progress, { published: commit, agreed: { commit, at: Date.now() } }),
  );
}

async function end(visit: Visit, ending: 'merged' | 'closed'): Promise<Tended> {
  const { engine, view, state, pull, progress, conversation } = visit;
  for (const other of view.open.values())
    if (other.base === state.branch && other.branch.startsWith(view.config.branch_prefix))
      await view.pulls.update(other.number, { base: pull.base });

  const round = roundUnderWay(state);
  if (
    round ||
    (state.completed && state.rounds && ![progress.published, pull.headCommit].includes(state.delivered ?? ''))
  )
    await conversation.say(tooLate(state, ending));
  // Nothing more is paid for. The run's own change of state brings the next look.
  if (round && (!hasEnded(state) || state.refresh)) {
    await new RunHandle(engine, state).send(
      { type: hasEnded(state) ? 'abort-refresh' : 'cancel' },
      visit.following.env,
    );
    return 'nothing';
  }

  if (ending === 'merged' && view.bases.has(pull.base) && !pull.base.startsWith(view.config.branch_prefix)) {
    await view.remote.track(pull.base);
    await closeFixedBriefs(engine.home.dir, state.workflowId.split('/')[0] ?? '', state.id);
  }
  const kept = await cleanRun(state);
  const message = `Pull request ${ending}: ${pull.url} ${kept ? `Its trees are kept. ${kept}` : 'Its trees are removed.'}`;
  await logPull(state, String(pull.number), message, 'good');
  if (await isStillFollowed(visit)) await stopFollowing(state, ending);
  return ending;
}
