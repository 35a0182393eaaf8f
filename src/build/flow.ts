import { plural } from '../platform/text.js';
import { isWriter, hasOutput, type Output, type Stage } from '../project/pipelines/schema.js';
import type { Plan } from '../project/plan/plan.js';
import { hasPassed, type BuildState } from '../run/state/build.js';
import type { RunState } from '../run/state/state.js';
import type { Flow } from '../run/transitions/flow.js';
import { doFirst, escalate, putOnHold } from '../run/transitions/schedule.js';
import {
  adoptSpec,
  afterChecks,
  afterDraft,
  afterReview,
  afterSprint,
  beginAttempt,
  beginSprint,
  scoreAttempt,
  freezeContract,
  giveUpSprint,
  partsOf,
} from './transitions.js';
import { sprintPlan } from './plan.js';
import { judgesFor } from './score.js';

function queueTurn(state: RunState, plan: Plan, wanted: Output['schema'] | ((stage: Stage) => boolean)): void {
  const stage = plan.pipeline.stages.find((role) =>
    typeof wanted === 'function' ? wanted(role) : hasOutput(role, wanted),
  );
  if (stage) doFirst(state, { kind: 'turn', stage: stage.name });
  else escalate(state, 'broken', `No role of the build does the work of its ${state.build?.phase} phase.`);
}

/** All that a person approves, as a terminal shows it. */
function specLines(goal: string, { spec, sprints, changes }: BuildState): string[] {
  const part = (heading: string, text: string | undefined, items: string[] = []): string[] => [
    '',
    heading,
    ...(text ? [text.replace(/^/gm, '  ')] : []),
    ...items.map((item) => `  - ${item}`),
  ];
  return [
    ...part('Goal', goal),
    ...(changes.length > 0 ? part('Changes that you asked for', undefined, changes) : []),
    ...part('Description', spec?.description),
    ...sprints.flatMap((one) => part(`Sprint ${one.number}: ${one.title}`, one.description, one.criteria)),
    ...part('Components', undefined, spec?.components),
    ...part('Data flow', spec?.data_flow),
    ...part('Edge cases', undefined, spec?.edge_cases),
  ].slice(1);
}

/** Queues the work of the build's current phase, or waits for a person. */
function goOn(state: RunState, plan: Plan): void {
  const { build, sprint, attempt, settings, request } = partsOf(state, plan);
  const wait = (code: 'approval' | 'contract', message: string, details: string[]): void =>
    putOnHold(state, { status: 'waiting', code, message, details });
  switch (build.phase) {
    case 'plan':
      return queueTurn(state, plan, 'spec');
    case 'approval':
      return wait('approval', `The spec waits for your approval: ${build.spec?.title}`, specLines(request.goal, build));
    case 'draft':
      return queueTurn(state, plan, 'contract');
    case 'review':
      return queueTurn(state, plan, 'review');
    case 'no-agreement':
      return wait(
        'contract',
        `The contract of sprint ${sprint.number} was not agreed in ${plural(sprint.rounds.length, 'round')}.`,
        [
          `Objective: ${sprint.contract?.objective}`,
          ...(sprint.contract?.criteria ?? []).map((text, at) => `  ${at + 1}. ${text}`),
          'The critic objects:',
          ...(sprint.rounds.at(-1) ?? []).map((text) => `  - ${text}`),
        ],
      );
    case 'start-over':
      return doFirst(state, { kind: 'start-over' });
    case 'generate':
      return queueTurn(state, plan, isWriter);
    case 'prove':
      return doFirst(state, { kind: 'candidate' }, { kind: 'check' });
    case 'evaluate': {
      const judges = sprint.contract && settings.evaluator ? judgesFor(plan.pipeline.stages, sprint.contract) : [];
      const judge = judges.find(({ name }) => !attempt.scorecards[name]);
      return judge ? queueTurn(state, plan, (stage) => stage === judge) : scoreAttempt(state, judges, plan);
    }
    case 'exhausted': {
      const scores = Object.entries(attempt.result?.scores ?? {}).map(([name, score]) => `${name} ${score}`);
      return escalate(
        state,
        'max_attempts',
        `Sprint ${sprint.number} has not passed after ${plural(sprint.attempts.length, 'attempt')}.`,
        {
          details: [
            ...(scores.length > 0 ? [`Scores: ${scores.join(', ')}`] : []),
            ...(attempt.result?.feedback ?? []),
          ],
        },
      );
    }
    case 'close':
      return doFirst(state, { kind: 'close-sprint' });
    case 'end': {
      if (hasPassed(build)) return doFirst(state, { kind: 'finish' });
      const passed = build.sprints.filter(({ status }) => status === 'passed').length;
      return escalate(
        state,
        'build_failed',
        `The build has failed: ${passed} of ${plural(build.sprints.length, 'sprint')} passed.`,
      );
    }
  }
}

export const buildFlow: Flow = {
  begin(state, plan) {
    const { settings, request } = partsOf(state, plan);
    if (!settings.planner)
      adoptSpec(state, { title: state.title, sprints: [{ title: state.title, criteria: [request.goal] }] }, plan);
  },

  goOn,
  planNow: (state, plan) => (state.build ? sprintPlan(plan, state.build) : plan),

  accept(state, { stage }, { spec, contract, review, scorecard }, event, plan) {
    const { build, attempt } = partsOf(state, plan);
    if (spec) return adoptSpec(state, (build.spec = spec), plan);
    if (contract) return afterDraft(state, contract, plan);
    if (review) return afterReview(state, review, plan);
    if (scorecard) return void (attempt.scorecards[stage] = scorecard);
    build.phase = 'prove';
    if (event.strayed) doFirst(state, { kind: 'confine', stage, notes: {}, undoAll: true });
  },

  follow(state, _step, event, plan) {
    if (event.type === 'checked') afterChecks(state, event, plan);
    if (event.type === 'sprint-closed') afterSprint(state, event, plan);
    if (event.type !== 'started-over') return;
    state.tree = state.stageStart = event.tree;
    partsOf(state, plan).build.phase = 'generate';
  },

  doWithout: () => false,

  rejudge(state, plan) {
    const { build, sprint, attempt } = partsOf(state, plan);
    if (build.phase === 'start-over') {
      // A person has edited the work, and starting over would discard their edits.
      attempt.start = 'iterate';
      build.phase = 'generate';
      state.queue = [];
    }
    const isJudged =
      ['prove', 'evaluate', 'exhausted'].includes(build.phase) ||
      (build.phase === 'close' && sprint.status !== 'failed');
    if (!isJudged) return;
    Object.assign(attempt, { scorecards: {}, result: undefined });
    state.queue = state.queue.filter((group) => group.some(({ kind }) => kind === 'confine'));
    build.phase = 'prove';
  },

  resume(state, { skip }, plan) {
    const { build, sprint } = partsOf(state, plan);
    if (build.phase !== 'exhausted') return;
    if (skip) return giveUpSprint(state, plan);
    sprint.allowanceFrom = sprint.attempts.length;
    beginAttempt(state, plan);
  },

  approve(state, { changes }, plan) {
    const { build, sprint } = partsOf(state, plan);
    // The person may have edited files while the build waited. Unless those edits are recorded now, they would be
    // blamed on the next agent and undone.
    doFirst(state, { kind: 'prepare' });
    if (build.phase === 'approval' && changes === undefined) return beginSprint(state, 0, plan);
    if (changes === undefined) return freezeContract(state, 'person', plan);
    if (build.phase === 'approval') {
      state.attempt = build.changes.push(changes) + 1;
      build.phase = 'plan';
    } else {
      sprint.rounds.at(-1)?.push(`The person who asked for the build decides: ${changes}`);
      state.attempt++;
      build.phase = 'draft';
    }
  },
};
