import type { Verdict } from '../agents/outputs/schemas.js';
import { oneLine } from '../platform/text.js';
import type { Plan } from '../project/plan/plan.js';
import { scopeOf } from '../project/stories/scope.js';
import { closeForDelivery, endAs, openIn, type LedgerEntry } from '../run/findings/ledger.js';
import { nextPass } from '../run/findings/repair.js';
import type { Point } from '../run/state/records.js';
import type { RunState } from '../run/state/state.js';
import type { StepOf } from '../run/state/steps.js';
import type { Shortfall } from '../run/transitions/flow.js';
import { activeWriters, doFirst, goOnFrom } from '../run/transitions/schedule.js';
import { afresh } from '../run/transitions/turns.js';
import { endRound } from './due-stages.js';

export function pointFor({ id, finding, fix }: LedgerEntry): Point {
  const parts = [
    fix?.required,
    fix?.needs === 'wording' && 'Only wording changes, never behaviour.',
    fix?.choice && `This choice has been made: ${fix.choice.decision}`,
    fix?.assert && `A new test asserts this: ${fix.assert}`,
  ];
  const location = (fix ?? finding).paths.join(', ');
  return {
    finding: id,
    location,
    problem: `${finding.title}\n${finding.body}`,
    required: parts.filter(Boolean).join('\n'),
  };
}

/**
 * Called when the work has passed. While the pipeline's limits allow, it starts a pass: an extra round of turns that
 * fixes small faults. Otherwise the remaining faults are filed and the work is delivered.
 */
export function fixOrDeliver(state: RunState, plan: Plan): void {
  const { ledger, used, tree, candidate, proof, verdict, covers } = state;
  const { passes } = plan.pipeline;
  const left = { correction: passes.correction - used.passes.correction, repair: passes.repair - used.passes.repair };
  const pass = nextPass(ledger, scopeOf(plan, state.widenings), activeWriters(state, plan), left);
  if (!pass) {
    closeForDelivery(ledger);
    state.pass = null;
    state.queue = [];
    return doFirst(state, { kind: 'deliver' });
  }

  for (const { fix } of pass.entries) fix.tried = true;
  used.passes[pass.kind]++;
  const findings = pass.entries.map(({ id }) => id);
  const choices = pass.entries.flatMap(({ id, fix: { choice } }) => (choice ? { finding: id, choice } : []));
  state.passes.push({ kind: pass.kind, attempt: state.attempt, stages: pass.stages, findings, choices });
  state.pass = {
    stages: pass.stages,
    heard: state.weighed,
    passed: { tree, candidate, proof, verdict, covers },
    confirmed: openIn(ledger).flatMap(({ id, confirmed }) => (confirmed ? id : [])),
    entries: ledger.length,
    turns: state.turns.length,
  };
  state.guidance = { stage: pass.stages[0] ?? '', issues: pass.entries.map(pointFor), pass: pass.kind };
  goOnFrom(state, plan, 0);
}

/**
 * A pass cannot be undone once a person has sent a message, because the earlier work was judged without that message.
 */
export const mayUndoPass = ({ pass, messages }: RunState): boolean => pass?.heard === messages.length;

/** The design choices of the pass under way that this verdict disagrees with. */
export function rejectedChoices({ ledger, passes }: RunState, { weighed = [] }: Verdict): Map<LedgerEntry, string> {
  const made = openIn(ledger).filter(({ id, fix }) => fix?.choice && passes.at(-1)?.findings.includes(id));
  return new Map(
    made.flatMap((entry) => {
      const why = weighed.find(({ id }) => id === entry.id)?.disagree;
      return why ? [[entry, why] as const] : [];
    }),
  );
}

/**
 * Goes back to the candidate that had passed. Given `rejected`, only those choices were at fault, and the pass's other
 * fixes may be tried again.
 */
export function undoPass(state: RunState, plan: Plan, why: string, rejected?: Map<LedgerEntry, string>): void {
  const { pass, ledger } = state;
  const record = state.passes.at(-1);
  if (!pass || !record) return;
  record.undone = oneLine(why, 600);
  // The summaries of these turns describe work that has been undone.
  for (const turn of state.turns.slice(pass.turns)) turn.accepted = false;
  for (const [entry, note] of rejected ?? []) endAs(entry, { kind: 'filed', ground: 'rejected-choice', note });
  for (const entry of openIn(ledger)) {
    if (!pass.confirmed.includes(entry.id)) delete entry.confirmed;
    const isOfPass = record.findings.includes(entry.id);
    if (isOfPass || ledger.indexOf(entry) >= pass.entries)
      entry.unmended = { ground: 'pass-undone', note: record.undone };
    if (entry.fix) entry.fix.tried = !(isOfPass && rejected);
  }

  Object.assign(state, pass.passed, { stageStart: pass.passed.tree, dispute: null, guidance: null });
  endRound(state);
  delete state.beside;
  fixOrDeliver(state, plan);
  if (pass.passed.tree) doFirst(state, { kind: 'put-back', onto: pass.passed.tree, edits: [] });
}

export function giveUpPass(state: RunState, step: StepOf<'turn'>, shortfall: Shortfall, plan: Plan): boolean {
  if (!state.pass || !mayUndoPass(state)) return false;
  const why = `The ${step.stage} did not finish the pass: ${shortfall.text}`;
  if (state.steps.length === 0) {
    undoPass(state, plan, why);
    return true;
  }
  // Gates that are still running on the pass would overwrite the proof of the work that had passed.
  if (!state.beside) return false;
  // The other writer's turn has to end first. Should the pass have to stand by then, this stage tries again.
  state.pass.givenUp = why;
  doFirst(state, { ...afresh(step), situation: why });
  return true;
}

export function undoGivenUpPass(state: RunState, plan: Plan): void {
  if (state.pass?.givenUp && mayUndoPass(state)) undoPass(state, plan, state.pass.givenUp);
}
