import type { Contract, Scorecard } from '../agents/outputs/build.js';
import { kindOf, needsApp } from '../project/app-checks.js';
import type { Stage } from '../project/pipelines/schema.js';
import type { SprintAttempt } from '../run/state/build.js';

/** The judges that a contract calls for. */
export function judgesFor(stages: Stage[], { checks }: Contract): Stage[] {
  const isThere = {
    code: true,
    app: checks.some(needsApp),
    interface: checks.some((check) => kindOf(check) === 'browser'),
  };
  return stages.filter(({ scores }) => scores && isThere[scores.of]);
}

export const meanOf = (values: number[]): number | null =>
  values.length === 0 ? null : values.reduce((sum, value) => sum + value, 0) / values.length;

export const scoreOf = ({ result }: SprintAttempt): number | null => meanOf(Object.values(result?.scores ?? {}));

/** Each dimension takes its lowest score among the judges. All must reach `pass`, with every criterion met. */
export function resultOf(
  cards: Record<string, Scorecard>,
  judges: Stage[],
  pass: number,
): NonNullable<SprintAttempt['result']> {
  const scores: Record<string, number> = {};
  const feedback: string[] = [];
  let isMet = true;
  for (const { name, scores: asked } of judges) {
    const card = cards[name];
    for (const dimension of asked?.dimensions ?? []) {
      const score = card?.scores[dimension] ?? 0;
      scores[dimension] = Math.min(scores[dimension] ?? score, score);
      if (score < pass)
        feedback.push(
          `The ${name} gave ${dimension} ${score}, and ${pass} is needed. ${card?.lost?.[dimension] ?? ''}`.trim(),
        );
    }
    for (const { criterion, evidence } of card?.criteria.filter(({ met }) => !met) ?? []) {
      isMet = false;
      feedback.push(`The ${name} found criterion ${criterion} not met: ${evidence}`);
    }
    feedback.push(...(card?.feedback ?? []));
  }
  return { passed: isMet && Object.values(scores).every((score) => score >= pass), scores, feedback };
}

/**
 * Whether the next attempt should start over. It continues the last one as long as the score rises. A red gate gives no
 * score, and so says nothing about the approach.
 */
export function shouldPivot(attempts: SprintAttempt[]): boolean {
  const last = attempts.at(-1);
  if (!last || scoreOf(last) === null) return false;
  if (Object.values(last.scorecards).some(({ pivot }) => pivot)) return true;
  const sinceStart = attempts.slice(attempts.findLastIndex(({ start }) => start !== 'iterate'));
  const [now = 0, before] = sinceStart.flatMap((attempt) => scoreOf(attempt) ?? []).reverse();
  return before !== undefined && now <= before;
}
