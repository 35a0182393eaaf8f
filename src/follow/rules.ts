// What a followed pull request needs, given what the forge shows and what has been handled. These rules are pure.
import type { Check, Comment } from '../forge/forge.js';
import { GATES_STATUS } from '../forge/manners.js';
import { isOwn } from '../forge/marks.js';
import { isAddressed, ownWords, requestIn } from '../forge/words.js';
import { code } from '../platform/markdown/compose.js';
import { clip, oneLine, plural } from '../platform/text.js';
import { DEFAULT_POLL_SECONDS } from '../project/config/forge.js';
import type { Config } from '../project/config/schema.js';
import type { Round } from '../run/state/records.js';
import { paidRounds } from '../run/state/rounds.js';
import type { RunState } from '../run/state/state.js';
import { runCostCap } from '../run/transitions/caps.js';

export type Point = Round['points'][number];

/** What is left over waits for the next round. */
export const MOST_POINTS = 30;
const LONGEST_COMMENT = 8000;
/** A failed check waits this many polls for the others and for the base's, so that one round fixes them all. */
const CHECKS_PATIENCE = 15;
/** A pull request at rest gets a routine look after this many polls at the latest. */
const LONGEST_REST = 30;

export const pollMsOf = (config: Pick<Config, 'forge'>): number =>
  (config.forge?.poll_seconds ?? DEFAULT_POLL_SECONDS) * 1000;

/**
 * A check or an edit does not show in the list of pull requests, so each one is also read now and then: at every poll
 * after a change, and ever more rarely as it rests.
 */
export const restMs = (sinceChangeMs: number, pollMs: number): number =>
  Math.min(sinceChangeMs / 10, LONGEST_REST * pollMs);

/** The comments that ask for work, whoever wrote them. An approval withdraws what its author had asked for before. */
export function requestsAmong(comments: Comment[]): Comment[] {
  const isWithdrawn = ({ author, at }: Comment): boolean =>
    comments.some((other) => other.verdict === 'approval' && other.author === author && other.at > at);
  return comments.filter(
    (comment) =>
      !isOwn(comment) &&
      !comment.isResolved &&
      (isAddressed(comment) || (comment.verdict === 'changes' && ownWords(comment.body) && !isWithdrawn(comment))),
  );
}

/** The comments that come before a request in its thread. */
export const threadBefore = (request: Comment, comments: Comment[]): Comment[] =>
  request.thread ? comments.slice(0, comments.indexOf(request)).filter(({ thread }) => thread === request.thread) : [];

/** `trusted` are the comments by people who may write. Nothing else is passed on. */
export function pointOfComment(request: Comment, trusted: Comment[]): Point {
  const { key, author = '', url, path, line, thread } = request;
  const place = path ? ` at ${code(line ? `${path}:${line}` : path)}` : '';
  const earlier = threadBefore(request, trusted).map((one) => `${one.author}: ${ownWords(one.body)}`);
  const details = earlier.length > 0 ? clip(earlier.join('\n\n'), LONGEST_COMMENT) : undefined;
  const asked = clip(requestIn(request), LONGEST_COMMENT) || 'See to what this thread asks for.';
  return {
    text: `${author} asks${place}: ${asked}`,
    source: { kind: 'comment', key, name: author, url, thread, details },
  };
}

export const checkKey = ({ name }: Check, head: string): string => `check ${head} ${name}`;

/** A check's own text is no part of the criterion, since whatever the check ran may have written it. */
export const pointOfCheck = (check: Check, head: string, details: string): Point => ({
  text: `What makes the check ${code(oneLine(check.name, 100))} fail on the pull request is fixed.`,
  source: { kind: 'check', key: checkKey(check, head), name: check.name, url: check.url, details },
});

/** One for each name, since a job that runs for both the push and the pull request fails twice. */
export const failedAmong = (checks: Check[]): Check[] => [
  ...new Map(
    checks.filter(({ state, name }) => state === 'failed' && name !== GATES_STATUS).map((one) => [one.name, one]),
  ).values(),
];

/** Sorts failed checks into those to fix now and those that the base fails too. The rest have to wait. */
export function sortFailures(
  failed: Check[],
  { head, base, now, pollMs }: { head: Check[]; base: Check[]; now: number; pollMs: number },
): { toFix: Check[]; onBase: Check[] } {
  const isOnBase = ({ name }: Check, state: Check['state']): boolean =>
    base.some((one) => one.name === name && one.state === state);
  const own = failed.filter((check) => !isOnBase(check, 'failed'));
  const isUnsettled = head.some(({ state }) => state === 'pending') || own.some((check) => isOnBase(check, 'pending'));
  const mayWait = own.every(({ at }) => now - at < CHECKS_PATIENCE * pollMs);
  return { toFix: isUnsettled && mayWait ? [] : own, onBase: failed.filter((check) => !own.includes(check)) };
}

export interface Needs {
  points: Point[];
  /** The branch's tip, and whether it has commits that no round has proven. */
  tip: string;
  isUnproven: boolean;
  /** Set if the story has to be moved onto this base. */
  baseRef?: string;
}

function titleOf(points: Point[]): string {
  const named = (kind: string): string =>
    [...new Set(points.flatMap(({ source }) => (source.kind === kind ? oneLine(source.name, 40) : [])))].join(', ');
  const [people, checks] = [named('comment'), named('check')];
  if (people) return `Act on the review by ${people}${checks && `, and fix ${checks}`}`;
  return checks ? `Fix the check ${checks}` : 'Prove the commits that were pushed to the branch';
}

/** The rounds that are called for, the most urgent first. A refresh that was given up is not tried on that tip again. */
export function roundsFor(state: RunState, { points, tip, isUnproven, baseRef }: Needs): Omit<Round, 'number'>[] {
  const isTried = state.rounds?.some(({ refresh }) => refresh?.tip === tip);
  const taken = points.slice(0, MOST_POINTS);
  // Commits that may hold a newer base can be proven only by a refresh.
  const isReopened = isUnproven ? !baseRef : taken.length > 0;
  return [
    ...(baseRef && !isTried ? [{ title: `Refresh onto ${baseRef}`, points: [], refresh: { baseRef, tip } }] : []),
    ...(isReopened ? [{ title: titleOf(taken), points: taken }] : []),
  ];
}

/** Why no further round may start, if none may. `key` changes with the limit, so that a higher one is announced too. */
export function limitOf(state: RunState, config: Config): { key: string; message: string } | undefined {
  const [most, cap] = [config.max_pull_request_rounds, runCostCap(state.used, config)];
  if (paidRounds(state) >= most)
    return {
      key: `limit ${most}`,
      message: `It has had ${plural(paidRounds(state), 'round')}, and max_pull_request_rounds is ${most}.`,
    };
  return cap && { key: `cap ${config.max_run_cost_usd}`, message: cap.message };
}

interface Tips {
  /** The branch in the person's repository, and on the remote. */
  local: string;
  remote: string;
  /** Where the two last agreed. */
  agreed: string;
  remoteHoldsLocal: boolean;
  localCarriesRemote: boolean;
  remoteHoldsAgreed: boolean;
  /** False if the person has committed on the local branch. */
  isLocalOurs: boolean;
}

/** How the two copies of the branch come together again. None of the ways drops a commit that only one of them has. */
export function reconcile(tips: Tips): 'take-remote' | 'keep-local' | 'merge' | 'unpushed' | 'rewritten' {
  if (tips.local === tips.agreed || tips.remoteHoldsLocal) return 'take-remote';
  if (!tips.isLocalOurs) return 'unpushed';
  if (!tips.remoteHoldsAgreed) return 'rewritten';
  return tips.remote === tips.agreed || tips.localCarriesRemote ? 'keep-local' : 'merge';
}
