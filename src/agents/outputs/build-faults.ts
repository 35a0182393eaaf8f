import { checkFaults, isOwnPath, kindOf, needsApp } from '../../project/app-checks.js';
import { pathProblem } from '../../project/config/paths.js';
import type { Contract, Review, Scorecard, Spec } from './build.js';
import { saysSomething } from '../../project/stories/schema.js';

export const specFaults = ({ sprints }: Spec, most = Infinity): string[] =>
  sprints.length > most ? [`sprints: there are ${sprints.length}, and the most is ${most}`] : [];

export function contractFaults({ profile, checks, app, commands, no_failing_test }: Contract): string[] {
  const badReport = commands?.test_report && pathProblem(commands.test_report);
  const kinds = new Set(checks.map(kindOf));
  return [
    ...(profile === 'mixed' || kinds.has(profile) ? [] : [`checks: the ${profile} profile needs a check of that kind`]),
    ...(profile === 'static' && kinds.size > 1
      ? ['checks: nothing runs under the static profile, so every check names a "file"']
      : []),
    ...(checks.some(needsApp) && !app ? ['app: requests and browser checks need the command that starts the app'] : []),
    ...(app?.ready_path && !isOwnPath(app.ready_path) ? ['app.ready_path: must be a path in the app, from /'] : []),
    ...(no_failing_test && !saysSomething(no_failing_test)
      ? ['no_failing_test: give the reason in words, or leave the key out']
      : []),
    ...(badReport ? [`commands.test_report: ${badReport}`] : []),
    ...checks.flatMap((check, at) => checkFaults(check).map((fault) => `checks[${at}]: ${fault}`)),
  ];
}

export const reviewFaults = ({ agreed, objections = [] }: Review): string[] =>
  !agreed && objections.length === 0 ? ['a review that does not agree needs "objections"'] : [];

export const scoreFaults = ({ scores }: Scorecard, dimensions: string[] = []): string[] =>
  dimensions.filter((name) => !(name in scores)).map((name) => `scores.${name} is missing`);
