// How a build gets from one phase to the next. These change the copy of the state that `next` has made.
import type { CheckResult, Contract, Review, Spec } from '../agents/outputs/build.js';
import { withExpectationsJudged } from '../gates/expectations/ties.js';
import { redGates, type GateResult, type Proof } from '../gates/proof.js';
import { oneLine } from '../platform/text.js';
import type { BuildOrder, BuildSettings } from '../project/config/build.js';
import type { Stage } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { sideBranchOf, type BuildState, type Sprint, type SprintAttempt } from '../run/state/build.js';
import type { Checked, SprintClosed } from '../run/state/events.js';
import type { RunState } from '../run/state/state.js';
import { doFirst, escalate } from '../run/transitions/schedule.js';
import { resultOf, shouldPivot } from './score.js';

interface BuildParts {
  build: BuildState;
  request: BuildOrder;
  settings: BuildSettings;
  /** `sprint` and `attempt` are undefined until the phase that begins them. */
  sprint: Sprint;
  attempt: SprintAttempt;
}

export function partsOf({ build }: RunState, { build: request }: Plan): BuildParts {
  if (!build || !request) throw new Error('This run is not a build.');
  const sprint = build.sprints[build.at] as Sprint;
  return { build, request, settings: request.settings, sprint, attempt: sprint?.attempts.at(-1) as SprintAttempt };
}

export function adoptSpec(state: RunState, spec: Pick<Spec, 'title' | 'sprints'>, plan: Plan): void {
  const { build, settings, request } = partsOf(state, plan);
  const asOne = { title: spec.title, criteria: spec.sprints.flatMap(({ criteria }) => criteria) };
  build.sprints = (settings.sprints ? spec.sprints : [asOne]).map((sprint, at) => ({
    ...sprint,
    number: build.firstSprint + at,
    status: 'planned',
    rounds: [],
    contract: null,
    frozen: null,
    attempts: [],
    allowanceFrom: 0,
  }));
  if (request.yes || !settings.planner) beginSprint(state, 0, plan);
  else build.phase = 'approval';
}

export function beginSprint(state: RunState, at: number, plan: Plan): void {
  const { build } = partsOf(state, plan);
  const sprint = build.sprints[at];
  Object.assign(build, { at, phase: sprint ? 'draft' : 'end', evidence: [] });
  if (!sprint) return;
  sprint.status = 'under-way';
  state.attempt = 1;
  state.strays = [];
  // The time cap and the default dollar cap are sized for one story, which a sprint is like. A dollar cap
  // that the person has set stays the whole build's.
  state.used.activeMs = state.used.meteredUsd = 0;
}

export function afterDraft(state: RunState, contract: Contract, plan: Plan): void {
  const { build, sprint, settings } = partsOf(state, plan);
  sprint.contract = contract;
  if (settings.negotiation) build.phase = 'review';
  else freezeContract(state, 'setting', plan);
}

export function afterReview(state: RunState, { agreed, objections = [] }: Review, plan: Plan): void {
  const { build, sprint, settings } = partsOf(state, plan);
  sprint.rounds.push(agreed ? [] : objections);
  if (agreed) return freezeContract(state, 'agreement', plan);
  if (sprint.rounds.length < settings.max_rounds) {
    state.attempt++;
    build.phase = 'draft';
  } else if (settings.accept_contracts) freezeContract(state, 'setting', plan);
  else build.phase = 'no-agreement';
}

export function freezeContract(state: RunState, by: NonNullable<Sprint['frozen']>['by'], plan: Plan): void {
  const { sprint } = partsOf(state, plan);
  sprint.frozen = { by };
  beginAttempt(state, plan);
}

export function beginAttempt(state: RunState, plan: Plan): void {
  const { build, sprint, settings } = partsOf(state, plan);
  const { attempts } = sprint;
  const start =
    attempts.length === 0 ? 'first' : settings.clean_attempts || shouldPivot(attempts) ? 'pivot' : 'iterate';
  state.attempt = attempts.length + 1;
  state.stageStart = state.tree;
  attempts.push({ number: state.attempt, start, gates: [], checks: [], scorecards: {} });
  build.phase = start === 'pivot' ? 'start-over' : 'generate';
}

const describeIdleCheck = ({ name }: CheckResult): string =>
  `The check "${oneLine(name, 200)}" passes on the sprint's start too, so it proves nothing new.`;

const describeRedGate = ({ gate, summary, evidence }: GateResult): string =>
  [`The ${gate} gate is red: ${summary}`, ...evidence].join('\n');

function keepProof(state: RunState, attempt: SprintAttempt, proof: Proof): void {
  state.proof = proof;
  attempt.base = state.base;
  attempt.gates = proof.gates.map(({ gate, status, summary }) => ({ gate, status, summary }));
  attempt.warnings = proof.warnings;
  attempt.expectations = proof.expectations.map(({ id }) => id);
}

/** When a gate or a check is red no evaluator is paid: the attempt is used up, and the failing output is the feedback. */
export function afterChecks(state: RunState, { proof, checks }: Checked, plan: Plan): void {
  const { build, sprint, attempt } = partsOf(state, plan);
  if (proof.environment) {
    doFirst(state, { kind: 'check' });
    return escalate(state, 'environment', proof.environment);
  }
  const warnings = [...proof.warnings, ...checks.filter(({ passedBefore }) => passedBefore).map(describeIdleCheck)];
  keepProof(state, attempt, { ...proof, warnings });
  build.evidence = checks.filter((check) => check.sprint === sprint.number || !check.passed);
  attempt.checks = checks.map(({ sprint, name, passed, passedBefore }) => ({ sprint, name, passed, passedBefore }));
  const feedback = [
    ...redGates(proof).map(describeRedGate),
    ...checks
      .filter(({ passed }) => !passed)
      .map(
        (check) =>
          `${check.sprint === sprint.number ? 'The' : `Sprint ${check.sprint} had passed, and now its`} check "${check.name}" fails:\n${check.output}`,
      ),
  ];
  if (feedback.length > 0) endAttempt(state, { passed: false, scores: null, feedback }, plan);
  else build.phase = 'evaluate';
}

/**
 * The judge of the code ties each changed expectation to a criterion, as a story's verifier does, and one that is left
 * out fails the attempt. With no such judge, or in a lenient build, that gate stays unproven.
 */
export function scoreAttempt(state: RunState, judges: Stage[], plan: Plan): void {
  const { build, sprint, attempt, settings } = partsOf(state, plan);
  const cards = judges.flatMap(({ name, scores }) => (scores?.of === 'code' && attempt.scorecards[name]) || []);
  if (state.proof && cards.length > 0) {
    const expectations = cards.flatMap((card) => card.expectations ?? []);
    const criteria = sprint.contract?.criteria.length ?? 0;
    const judged = withExpectationsJudged(state.proof, { expectations }, criteria);
    if (!build.isLenient || redGates(judged).length === 0) keepProof(state, attempt, judged);
  }
  const red = state.proof ? redGates(state.proof).map(describeRedGate) : [];
  const { passed, scores, feedback } = resultOf(attempt.scorecards, judges, settings.pass_score);
  endAttempt(
    state,
    { passed: passed && red.length === 0, scores: judges.length > 0 ? scores : null, feedback: [...red, ...feedback] },
    plan,
  );
}

function endAttempt(state: RunState, result: NonNullable<SprintAttempt['result']>, plan: Plan): void {
  const { build, sprint, attempt, settings } = partsOf(state, plan);
  attempt.result = result;
  if (result.passed) build.phase = 'close';
  else if (sprint.attempts.length - sprint.allowanceFrom < settings.max_attempts) beginAttempt(state, plan);
  else if (settings.on_failure === 'ask') build.phase = 'exhausted';
  else giveUpSprint(state, plan, settings.on_failure === 'stop');
}

export function giveUpSprint(state: RunState, plan: Plan, isLast = false): void {
  const { build, sprint } = partsOf(state, plan);
  sprint.status = 'failed';
  build.phase = 'close';
  doFirst(state, { kind: 'close-sprint', isLast });
}

/** A passed sprint is the next one's base. A failed one's code is on a side branch, and is never built on. */
export function afterSprint(state: RunState, { commit, tree, isLast }: SprintClosed, plan: Plan): void {
  const { build, sprint } = partsOf(state, plan);
  sprint.commit = commit;
  if (sprint.status === 'failed') sprint.sideBranch = sideBranchOf(state.branch, sprint);
  else {
    sprint.status = 'passed';
    state.base = state.parent = state.published = commit;
  }
  Object.assign(state, { tree, stageStart: tree, candidate: null, proof: null, widenings: [] });
  beginSprint(state, isLast ? build.sprints.length : build.at + 1, plan);
}
