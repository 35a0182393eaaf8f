// What storyrun says on a pull request. Whatever an agent, a check or a person wrote is escaped.
import type { Check } from '../forge/forge.js';
import type { Reply } from '../forge/marks.js';
import { paragraphs } from '../platform/markdown/compose.js';
import { code, inline } from '../platform/markdown/escape.js';
import { prose } from '../platform/markdown/parse.js';
import { clip } from '../platform/text.js';
import type { Plan } from '../project/plan/plan.js';
import type { Source } from '../run/state/records.js';
import { nextRound, pointsOf, roundUnderWay } from '../run/state/rounds.js';
import type { RunState } from '../run/state/state.js';
import { holdOf } from '../run/state/status.js';
import { withoutMachinePaths } from '../run/view/portable.js';

const subjectOf = ({ kind, name, url }: Source): string =>
  kind === 'check' ? `the check ${code(name)}` : `[the comment by ${inline(name)}](${url})`;

/** The verifier has judged each point as a criterion, so what it saw is the answer. */
export function answersOf(state: RunState, plan: Plan): Reply[] {
  return pointsOf(state, plan).map(({ source, criterion }) => {
    const evidence = state.verdict?.criteria.find((one) => one.criterion === criterion)?.evidence;
    const text = paragraphs(
      `**storyrun** on ${subjectOf(source)}:`,
      evidence && prose(withoutMachinePaths(state.where)(evidence)),
      `The branch is proven again, and pushed as ${state.delivered?.slice(0, 12)}.`,
    );
    return { key: source.key, text, thread: source.thread };
  });
}

/** Says that a round has stopped for a person. A pause ends by itself, and is not worth a comment. */
export function stopOf(state: RunState): Reply[] {
  const [hold, round] = [holdOf(state), roundUnderWay(state)];
  if (!round || (hold?.status !== 'escalated' && hold?.status !== 'cancelled')) return [];
  const text = paragraphs(
    `**storyrun** has stopped this round, and pushed nothing of it: ${inline(round.title)}.`,
    prose(clip(withoutMachinePaths(state.where)(hold.message), 2000)),
    `On the machine that runs it, ${code(`storyrun status ${state.id}`)} says how to go on. Comments are kept until then.`,
  );
  return [{ key: `stop ${nextRound(state)} ${state.escalations?.length ?? 0} ${hold.status}`, text }];
}

export const failsOnBase = ({ name }: Check, base: string): Reply => ({
  key: `base ${name}`,
  text: `**storyrun** leaves the check ${code(name)} alone, since it fails on ${code(base)} too.`,
});

export const AT_LIMIT = 'Raise that in .harness/config.yaml, and it takes up what is waiting.';

export const limitReached = ({ key, message }: { key: string; message: string }): Reply => ({
  key,
  text: `**storyrun** starts no further round on this pull request. ${inline(`${message} ${AT_LIMIT}`)}`,
});

export const cannotJoin = (remote: string, why: string): Reply => ({
  key: `diverged ${remote}`,
  text: `**storyrun** has finished a round, and pushed nothing of it. ${inline(why)}`,
});

export const tooLate = (state: RunState, ending: string): Reply => ({
  key: `late ${nextRound(state)}`,
  text: `This pull request was ${ending} before **storyrun** had pushed its last round, so that work is not in it.`,
});
