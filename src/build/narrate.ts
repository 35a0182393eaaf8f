import { oneLine } from '../platform/text.js';
import { contractDigest, type BuildState, type Sprint, type SprintAttempt } from '../run/state/build.js';
import type { LogLine } from '../run/view/log-line.js';

const FROZEN = {
  agreement: 'is agreed',
  person: 'is accepted by a person',
  setting: 'is taken as it stands, by a setting',
};

export function describeResult({ result }: SprintAttempt): string {
  const scores = Object.entries(result?.scores ?? {}).map(([name, score]) => `${name} ${score}`);
  if (scores.length > 0) return `${result?.passed ? 'passed' : 'fell short'}: ${scores.join(', ')}`;
  return result?.passed
    ? 'passed its gates and checks'
    : `failed before any evaluator was paid. ${oneLine(result?.feedback[0] ?? '', 300)}`;
}

function narrateSprint(old: Sprint | undefined, sprint: Sprint): LogLine[] {
  const { number, status, frozen } = sprint;
  const lines: LogLine[] = [];
  const add = (event: string, message: string, tone?: LogLine['tone']): number => lines.push({ event, message, tone });
  const hasBegun = (of: Sprint | undefined): boolean => (of?.status ?? 'planned') !== 'planned';
  if (hasBegun(sprint) && !hasBegun(old)) add('sprint-started', `Sprint ${number}: ${oneLine(sprint.title)}`);
  for (const objection of sprint.rounds.slice(old?.rounds.length).flat())
    add('objection', `The critic objects: ${oneLine(objection)}`, 'warn');
  if (frozen && !old?.frozen)
    add('contract-frozen', `The contract ${FROZEN[frozen.by]} (${contractDigest(sprint).slice(0, 8)})`, 'good');
  for (const [at, attempt] of sprint.attempts.entries()) {
    if (attempt.start === 'pivot' && !old?.attempts[at])
      add('pivot', `Attempt ${attempt.number} starts over; the last one is kept as a patch`, 'warn');
    if (attempt.checks.length > 0 && !old?.attempts[at]?.checks.length) {
      const passed = attempt.checks.filter((check) => check.passed).length;
      const idle = attempt.checks.filter((check) => check.passedBefore).length;
      add(
        'checks',
        `Checks passed: ${passed} of ${attempt.checks.length}${idle > 0 ? ` (${idle} passed on the sprint's start too)` : ''}`,
        passed < attempt.checks.length ? 'bad' : 'good',
      );
    }
    if (attempt.result && !old?.attempts[at]?.result)
      add(
        'attempt-ended',
        `Attempt ${attempt.number} ${describeResult(attempt)}`,
        attempt.result.passed ? 'good' : 'warn',
      );
  }
  if (!sprint.commit || old?.commit) return lines;
  if (status === 'passed')
    add('sprint-ended', `Sprint ${number} is committed, at ${sprint.commit.slice(0, 8)}`, 'good');
  else add('sprint-ended', `Sprint ${number} has failed. Its code is on ${sprint.sideBranch}`, 'bad');
  return lines;
}

export const narrateBuild = (before: BuildState | undefined, after: BuildState | undefined): LogLine[] =>
  after?.sprints.flatMap((sprint, at) => narrateSprint(before?.sprints[at], sprint)) ?? [];
