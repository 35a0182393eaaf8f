import { takeInspection } from '../run/findings/ledger.js';
import { readingBy, type Flow } from '../run/transitions/flow.js';
import { missInspection } from '../run/transitions/miss-inspection.js';
import { doFirst } from '../run/transitions/schedule.js';

/** A task run has one read-only turn for each task, with no gates and no branch. Its results are the turns' outputs. */
export const taskFlow: Flow = {
  begin(state, { taskRun }) {
    state.baselined = true;
    state.queue = [];
    const turns = (taskRun?.tasks ?? []).map(({ stage }, task) => ({ kind: 'turn' as const, stage, task }));
    doFirst(state, ...turns, { kind: 'finish' });
  },

  accept(state, { stage }, { inspection, analysis }, event) {
    if (analysis) state.analysis = analysis;
    // A task run changes nothing, so every finding is about existing code.
    const findings = inspection?.findings.map((finding) => ({ ...finding, about: 'surroundings' as const })) ?? [];
    takeInspection(state.ledger, { findings }, readingBy(state, stage, event));
  },

  doWithout: missInspection,
};
