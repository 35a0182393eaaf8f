import type { Ruling } from '../agents/outputs/findings.js';
import type { Verdict } from '../agents/outputs/schemas.js';
import { redGates, type Proof } from '../gates/proof.js';
import { oneLine } from '../platform/text.js';
import { isAdjudicator, isJudge, type Stage } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { endAs, enterDropped, type End, type Reading } from '../run/findings/ledger.js';
import type { Dispute, Point, WriterTurn } from '../run/state/records.js';
import type { RunState } from '../run/state/state.js';
import { afterWriter, doFirst, escalate } from '../run/transitions/schedule.js';
import { failAttempt } from './attempts.js';
import { fixOrDeliver, mayUndoPass, undoPass } from './passes.js';

const adjudicatorOf = ({ pipeline }: Plan): Stage | undefined => pipeline.stages.find(isAdjudicator);

function openDispute(state: RunState, dispute: Dispute, plan: Plan): boolean {
  const adjudicator = adjudicatorOf(plan);
  if (!adjudicator) return false;
  state.dispute = dispute;
  doFirst(state, { kind: 'turn', stage: adjudicator.name });
  return true;
}

/**
 * Starts a dispute over the points that a writer objects to, and returns whether it did. A point can be disputed only
 * once, and never if it comes from a gate.
 */
export function openDisputes(state: RunState, turn: WriterTurn, plan: Plan): boolean {
  const wasRuledOn = ({ ruling, finding }: Point): boolean =>
    ruling !== undefined || state.rulings.some((old) => finding && old.finding === finding);
  const disputes = (turn.notes.disputes ?? []).filter(({ point }, at, all) => {
    const disputed = state.guidance?.issues[point - 1];
    return (
      disputed && !disputed.gate && !wasRuledOn(disputed) && all.findIndex((other) => other.point === point) === at
    );
  });
  return disputes.length > 0 && openDispute(state, { about: 'points', turn, disputes, upheld: false }, plan);
}

/**
 * If a verdict fails work that did all that the last verdict asked, the verifier may have raised its demands. This
 * starts a dispute over such a verdict, and returns whether it did.
 */
export function disputeVerdict(state: RunState, verdict: Verdict, proof: Proof, plan: Plan): boolean {
  const points = state.guidance?.issues ?? [];
  const isMet = ({ ruling }: Point, at: number): boolean =>
    ruling?.ruling === 'overruled' || Boolean(verdict.guidance?.some(({ point, met }) => point === at + 1 && met));
  const wasRuledOn = state.rulings.some(({ about, attempt }) => about === 'verdict' && attempt === state.attempt);
  const isOpenToDoubt = points.length > 0 && points.every(isMet) && redGates(proof).length === 0;
  // The first verdict on the work has no earlier demands to raise.
  return isOpenToDoubt && !wasRuledOn && !state.guidance?.unjudged && openDispute(state, { about: 'verdict' }, plan);
}

export function followRuling(state: RunState, ruling: Ruling, check: Reading, plan: Plan): void {
  const { dispute } = state;
  state.dispute = null;
  if (ruling.ruling === 'escalated')
    escalate(state, 'dispute', `The ${check.stage} asks for a person: ${ruling.reason}`);
  if (dispute?.about === 'points') ruleOnPoint(state, dispute, ruling, check, plan);
  else ruleOnVerdict(state, ruling, check, plan);
}

function dropOverruledPoint(state: RunState, point: Point, { reason }: Ruling, check: Reading): void {
  const end: End = { kind: 'dropped', ground: 'overruled', note: reason };
  const entry = state.ledger.find(({ id }) => id === point.finding);
  if (entry) endAs(entry, end);
  else
    enterDropped(
      state.ledger,
      { title: oneLine(point.problem), body: `${point.location}: ${point.problem}` },
      end,
      check,
    );
}

function ruleOnPoint(
  state: RunState,
  { turn, disputes: [dispute, ...disputes], upheld }: Extract<Dispute, { about: 'points' }>,
  ruling: Ruling,
  check: Reading,
  plan: Plan,
): void {
  const points = state.guidance?.issues ?? [];
  const point = points[(dispute?.point ?? 0) - 1];
  if (point) {
    point.ruling = ruling;
    const { finding, problem } = point;
    state.rulings.push({
      ...ruling,
      about: 'point',
      attempt: state.attempt,
      by: turn.stage,
      subject: oneLine(problem, 400),
      objection: dispute?.reason,
      finding,
    });
    if (ruling.ruling === 'overruled') dropOverruledPoint(state, point, ruling, check);
  }
  upheld ||= ruling.ruling !== 'overruled';
  if (disputes.length > 0) return void openDispute(state, { about: 'points', turn, disputes, upheld }, plan);
  if (upheld) {
    const situation = 'It disputed a point, which was not set aside. The ruling stands beside that point below.';
    return doFirst(state, { kind: 'turn', stage: turn.stage, situation });
  }
  if (mayUndoPass(state) && points.every((other) => other.ruling?.ruling === 'overruled'))
    return undoPass(state, plan, 'Every point of the pass was overruled.');
  afterWriter(state, turn, plan);
}

function ruleOnVerdict(state: RunState, ruling: Ruling, check: Reading, plan: Plan): void {
  const verdict = state.verdict as Verdict;
  const issues = verdict.issues ?? [];
  const subject = oneLine(issues.map(({ problem }) => problem).join('; '), 400);
  const judge = plan.pipeline.stages.find(isJudge)?.name ?? '';
  state.rulings.push({ ...ruling, about: 'verdict', attempt: state.attempt, by: judge, subject });
  if (ruling.ruling !== 'overruled') return failAttempt(state, verdict, plan);

  for (const issue of issues) dropOverruledPoint(state, issue, ruling, check);
  // Only the verifier can call a criterion met.
  if (verdict.criteria.some(({ met }) => !met)) {
    const situation = `Its verdict was overruled, and its issues are set aside. Judge the criteria again. The ruling: ${ruling.reason}`;
    return doFirst(state, { kind: 'turn', stage: judge, situation });
  }
  fixOrDeliver(state, plan);
}
