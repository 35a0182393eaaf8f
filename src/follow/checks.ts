import { stripVTControlCharacters } from 'node:util';
import type { Check, PullRequest } from '../forge/forge.js';
import { printable } from '../platform/text.js';
import type { Conversation } from './conversation.js';
import { failsOnBase } from './replies.js';
import { checkKey, failedAmong, pointOfCheck, pollMsOf, sortFailures, type Point } from './rules.js';
import type { View } from './view.js';

const LOG_END = 6000;

/** Whole lines only, so that the cut cannot leave half of a secret for the mask to miss. */
function endOf(log: string): string {
  const text = printable(stripVTControlCharacters(log))
    .replace(/^\d{4}-[\d-]+T[\d:.]+Z /gm, '')
    .trim();
  return text.length > LOG_END ? text.slice(-LOG_END).replace(/^.*\n/, '') : text;
}

/** Returns a point for each check that the pull request has broken, and reports those that its base fails too. */
export async function pointsOfChecks(
  { repository: { checks }, bases, config }: View,
  pull: PullRequest,
  { commit, tested = commit }: { commit: string; tested?: string },
  conversation: Conversation,
): Promise<Point[]> {
  const head = await checks.of(commit);
  // After a round that changed nothing, the tested commit is the one that failed before, and only the report is new.
  const isHandled = (check: Check): boolean =>
    [commit, tested].some((one) => conversation.isHandled(checkKey(check, one)));
  const failed = failedAmong(head).filter((check) => !isHandled(check));
  if (failed.length === 0) return [];
  const baseTip = bases.get(pull.base);
  const base = baseTip ? await checks.of(baseTip) : [];
  const { toFix, onBase } = sortFailures(failed, { head, base, now: Date.now(), pollMs: pollMsOf(config) });
  for (const check of onBase) {
    await conversation.say(failsOnBase(check, pull.base));
    await conversation.markHandled(checkKey(check, commit));
  }
  const points = [];
  for (const check of toFix)
    points.push(pointOfCheck(check, commit, endOf((await check.log?.()) || check.description)));
  return points;
}
