import { pathProblem } from '../../project/config/paths.js';
import {
  kindOf,
  needsApp,
  type Contract,
  type ContractCheck,
  type Review,
  type Scorecard,
  type Spec,
} from './build.js';

export const specFaults = ({ sprints }: Spec, most = Infinity): string[] =>
  sprints.length > most ? [`sprints: there are ${sprints.length}, and the most is ${most}`] : [];

/** Requests and pages may go only to the app that the engine started. */
const isOwnPath = (path: string): boolean => /^\/(?![/\\])[^\s\\]*$/.test(path);

function checkFaults(check: ContractCheck): string[] {
  if ('file' in check) return /^\/|(^|\/)\.\.(\/|$)/.test(check.file) ? ['"file" must lie in the project'] : [];
  const paths =
    'request' in check
      ? [check.request.path]
      : 'browser' in check
        ? check.browser.flatMap((step) => ('goto' in step ? step.goto : []))
        : [];
  const looks = !('browser' in check) || check.browser.some((step) => 'see' in step || 'not_see' in step);
  return [
    ...paths.filter((path) => !isOwnPath(path)).map((path) => `${path} must be a path in the app, from /`),
    ...(looks ? [] : ['a browser check needs a "see" or "not_see" step, or it shows nothing']),
  ];
}

export function contractFaults({ profile, checks, app, commands }: Contract): string[] {
  const badReport = commands?.test_report && pathProblem(commands.test_report);
  const kinds = new Set(checks.map(kindOf));
  return [
    ...(profile === 'mixed' || kinds.has(profile) ? [] : [`checks: the ${profile} profile needs a check of that kind`]),
    ...(profile === 'static' && kinds.size > 1
      ? ['checks: nothing runs under the static profile, so every check names a "file"']
      : []),
    ...(checks.some(needsApp) && !app ? ['app: requests and browser checks need the command that starts the app'] : []),
    ...(app?.ready_path && !isOwnPath(app.ready_path) ? ['app.ready_path: must be a path in the app, from /'] : []),
    ...(badReport ? [`commands.test_report: ${badReport}`] : []),
    ...checks.flatMap((check, at) => checkFaults(check).map((fault) => `checks[${at}]: ${fault}`)),
  ];
}

export const reviewFaults = ({ agreed, objections = [] }: Review): string[] =>
  !agreed && objections.length === 0 ? ['a review that does not agree needs "objections"'] : [];

export const scoreFaults = ({ scores }: Scorecard, dimensions: string[] = []): string[] =>
  dimensions.filter((name) => !(name in scores)).map((name) => `scores.${name} is missing`);
