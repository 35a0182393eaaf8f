import type { Issue, Verdict } from '../agents/outputs/schemas.js';
import { redGates, type GateResult, type Proof } from '../gates/proof.js';
import { oneLine } from '../platform/text.js';
import type { Pipeline } from '../project/pipelines/schema.js';

export type Retry = Extract<Route, { kind: 'retry' }>;
type Route =
  | { kind: 'deliver' }
  | { kind: 'retry'; stage: string; issues: (Issue & { gate?: true })[]; reason: string; category?: string }
  | { kind: 'unfinishable'; reason: string };

type OwnersOf = (gate: GateResult) => string[];

export const declaredOwnersOf = ({ gate, blames }: GateResult, { gates }: Pipeline): string[] =>
  [(gates[blames ?? gate] ?? gates[gate])?.owner ?? []].flat();

/** Where a verdict and the gates send the run. The verdict's own `status` is never enough to deliver. */
export function route(
  verdict: Verdict,
  proof: Proof,
  pipeline: Pipeline,
  ownersOf: OwnersOf = (gate) => declaredOwnersOf(gate, pipeline),
): Route {
  if (verdict.unfinishable) return { kind: 'unfinishable', reason: verdict.unfinishable };
  const red = redGates(proof);
  const listed = verdict.issues ?? [];
  const unmet = verdict.criteria.filter(({ met }) => !met);
  if (verdict.status === 'passed' && red.length + listed.length + unmet.length === 0) return { kind: 'deliver' };

  const named =
    verdict.status === 'failed' || red.length === 0 ? pipeline.routes[verdict.category ?? '']?.stage : undefined;
  const fromCriteria = unmet.map(({ criterion, evidence }) => ({
    location: `criterion ${criterion}`,
    problem: evidence,
    required: `Criterion ${criterion} is met.`,
  }));
  const retry = routeByGates(proof, pipeline, ownersOf, listed.length > 0 ? listed : fromCriteria);
  return named ? { ...retry, stage: named, category: verdict.category } : retry;
}

/** Sends the work to the earliest owner of a red gate, with the gates' points after those of the verdict. */
export function routeByGates(proof: Proof, { stages }: Pipeline, ownersOf: OwnersOf, judged: Issue[] = []): Retry {
  const red = redGates(proof);
  const owners = red.flatMap(ownersOf);
  const stage = (stages.find(({ name }) => owners.includes(name)) ?? stages[0])?.name ?? '';
  const issues = [...judged, ...red.map(issueForGate)];
  const reason = issues[0] ? oneLine(issues[0].problem) : 'The verdict failed.';
  return { kind: 'retry', stage, issues, reason, category: red[0] ? `${red[0].gate}-gate` : 'criteria' };
}

export function issueForGate({ gate, summary, evidence, log }: GateResult): Issue & { gate: true } {
  const problem = [summary, ...evidence, ...(log ? [`Full output: ${log}`] : [])].join('\n');
  return {
    gate: true,
    location: `the ${gate} gate`,
    problem,
    required: `The ${gate} gate is green, with nothing weakened to make it so.`,
  };
}
