import { takeInspection } from '../run/findings/ledger.js';
import { checkBy, type Flow } from '../run/transitions/flow.js';
import { missInspection } from '../run/transitions/miss-inspection.js';
import { doFirst } from '../run/transitions/schedule.js';

/** Turns that only read, one for each task, with no gates and no branch. What they leave is in their outputs. */
export const taskFlow: Flow = {
  begin(state, { taskRun }) {
    state.baselined = true;
    state.queue = [];
    const turns = (taskRun?.tasks ?? []).map(({ stage }, task) => ({ kind: 'turn' as const, stage, task }));
    doFirst(state, ...turns, { kind: 'finish' });
  },

  accept(state, { stage }, { inspection, analysis }, event) {
    if (analysis) state.analysis = analysis;
    // With no change to be about, everything is surroundings.
    const findings = inspection?.findings.map((finding) => ({ ...finding, about: 'surroundings' as const })) ?? [];
    takeInspection(state.ledger, { findings }, checkBy(state, stage, event));
  },

  doWithout: missInspection,
};
