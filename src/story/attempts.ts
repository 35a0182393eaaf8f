// What a failed attempt costs, and where the next one begins.
import type { Verdict } from '../agents/outputs/schemas.js';
import { redGates, type Proof } from '../gates/proof.js';
import { plural } from '../platform/text.js';
import { stageNamed } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { scopeOf, suggestScope } from '../project/stories/scope.js';
import { dueFixes } from '../run/findings/repair.js';
import type { RunState } from '../run/state/state.js';
import { activeWriters, escalate, goOnFrom, positionOf } from '../run/transitions/schedule.js';
import { makeDue, stagesFor } from './due-stages.js';
import { ownersOfGate } from './gate-owners.js';
import { fixOrDeliver, pointFor } from './passes.js';
import { referredEdits } from './referrals.js';
import { route, type Retry } from './route.js';

/** Spends a retry, or stops for a person when none is left or none can help. */
export function failAttempt(state: RunState, verdict: Verdict, plan: Plan): void {
  const proof = state.proof as Proof;
  const next = route(verdict, proof, plan.pipeline, (gate) => ownersOfGate(gate, state, plan));
  if (next.kind === 'deliver') return fixOrDeliver(state, plan);
  if (state.hold?.code === 'dispute' && next.kind === 'retry') return beginAttempt(state, next, plan);

  const referred = referredEdits(state, state.attempt);
  // A verdict that asks only for paths which could not be opened leaves a retry nothing to do.
  const refused = verdict.issues?.length ? [] : (verdict.extend_scope ?? []);
  const wanted = [...new Set([...referred.flatMap(({ paths }) => paths), ...refused.map(({ path }) => path)])];
  const cure = cureFor(proof, suggestScope(plan, wanted));
  if (next.kind === 'unfinishable') {
    const issues = [
      { location: 'the story', problem: next.reason, required: 'A person has looked at this and resumed the run.' },
      ...(verdict.issues ?? []),
    ];
    const stage = plan.pipeline.routes[verdict.category ?? '']?.stage ?? plan.pipeline.stages[0]?.name ?? '';
    escalate(state, 'unfinishable', `The verifier says that more attempts cannot help: ${next.reason}`, { cure });
    return beginAttempt(state, { kind: 'retry', stage, issues, reason: next.reason }, plan);
  }

  const details = next.issues.flatMap(({ location, problem, required, gate }) => [
    `${location}: ${problem}`,
    ...(gate ? [] : [`  Required: ${required}`]),
  ]);
  if (wanted.length > 0 && (verdict.status === 'passed' || refused.length > 0)) {
    escalate(state, 'scope', `The work needs ${wanted.join(', ')}, which the story's scope does not open.`, {
      details,
      cure,
    });
  } else if (!activeWriters(state, plan).some(({ name }) => name === next.stage)) {
    escalate(state, 'scope', `The ${next.stage} has to fix this, but the story's scope leaves it nothing to write.`, {
      details,
      cure: cureFor(proof, suggestScope(plan, [...wanted, ...areasOf(plan, next.stage)])),
    });
  } else if (state.used.retries >= plan.config.max_retries) {
    escalate(
      state,
      'max_retries',
      `The work has not passed after ${plural(state.used.retries + 1, 'attempt')}: ${next.reason}`,
      { details, cure },
    );
  } else spendRetry(state, next);
  beginAttempt(state, next, plan);
}

export function spendRetry(state: RunState, { stage, category, reason }: Retry): void {
  state.used.retries++;
  state.retries.push({ attempt: state.attempt, stage, category, reason });
}

/** Joins the YAML that would turn the red gates green. It may hold the key `scope` only once. */
function cureFor(proof: Proof, scope: string | undefined): string | undefined {
  const cures = redGates(proof).map(({ gate, cure }) => (gate === 'scope' && scope ? undefined : cure));
  return [...cures, scope].filter(Boolean).join('\n') || undefined;
}

function areasOf({ config, pipeline }: Plan, stage: string): string[] {
  const paths = {
    source: config.source_dirs,
    tests: config.tests_dir,
    documents: config.architecture_docs,
    manifests: [],
    prose: [],
  };
  return stageNamed(pipeline, stage).writes.flatMap((area) => paths[area]);
}

/**
 * If the run has stopped for a person, the attempt is only queued. `resume` counts it, so that the failed attempt is
 * shown until then.
 */
export function beginAttempt(state: RunState, { stage, issues }: Retry, plan: Plan): void {
  const stopped = state.hold?.status === 'escalated';
  const fixes = smallFixes(state, stage, plan);
  state.guidance = {
    stage,
    issues: [...issues, ...fixes.map(({ entry }) => pointFor(entry))],
    rejudge: stopped,
    uncounted: stopped,
    failed: { attempt: state.attempt, proof: state.proof as Proof },
  };

  const red = redGates(state.proof as Proof);
  const judged = issues.filter(({ gate }) => !gate);
  const due = [
    stage,
    ...red.flatMap((gate) => ownersOfGate(gate, state, plan)),
    ...stagesFor(judged, state, plan),
    ...fixes.flatMap(({ stages }) => stages.map(({ name }) => name)),
  ];
  const isTidying = judged.length + fixes.length === 0 && red.every(({ files }) => files?.length);
  makeDue(state, due, plan, { isTidying });
  if (!stopped) state.attempt++;
  goOnFrom(state, plan, positionOf(plan, stage));
}

/**
 * Returns the small fixes whose stages come no earlier than the retry's first. A fix that needs a design choice waits for a pass,
 * because a pass can be undone.
 */
function smallFixes(state: RunState, from: string, plan: Plan): ReturnType<typeof dueFixes> {
  const due = dueFixes(state.ledger, scopeOf(plan, state.widenings), activeWriters(state, plan)).filter(
    ({ entry, stages }) =>
      !entry.fix.choice && stages.every(({ name }) => positionOf(plan, name) >= positionOf(plan, from)),
  );
  for (const { entry } of due) entry.fix.tried = true;
  return due;
}
