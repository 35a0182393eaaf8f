// Past runs, played by the real state machine, in the forms in which a project keeps them.
import { join } from 'node:path';
import { sampleOfState } from '../../../src/reporting/history/sample.js';
import { assembleReport } from '../../../src/reporting/report/report.js';
import { Simulator, fails } from '../../story/simulator.js';

export const MINUTE = 60_000;
export const DAY = 86_400_000;

/** A simulator whose state has all that a real run's has. */
export function started(script = {}) {
  const run = new Simulator();
  // The stages work one after another, so that their times add up.
  for (const stage of run.plan.pipeline.stages) delete stage.beside;
  const where = { root: '/work/slugs', top: '/work/slugs', dir: '/home/run', record: '/record', worktree: '/worktree' };
  Object.assign(run.state, { title: 'Slugs drop accents', workflowId: 'slugs/story', startedAt: run.now, where });
  return Object.assign(run, { script });
}
export const play = (script = {}) => started(script).run();

/** Takes 40 minutes and $5 at a pace of 1. A retry goes back to the implementer, and so doubles both. */
export function pastRun(id: string, { pace = 1, retries = [] as string[], at = Date.now() - DAY } = {}) {
  const minutes = { implementer: 20, tester: 10, documenter: 2, inspector: 1, gates: 3, verifier: 5 };
  const left = [...retries];
  const run = play((name) => ({
    ms: (minutes[name] ?? 0) * MINUTE * pace,
    ...(name === 'verifier' && left.length > 0 && fails({ category: left.shift() })),
  }));
  const usual = { pipeline: 'story', stories: 0, forecast: null, turns: {}, commands: {} };
  const commands = { suite: { runs: 2, ms: 4 * MINUTE * pace }, setup: { runs: 2, ms: 40_000 } };
  const state = { ...run.state, id, usual, commands, startedAt: at - 3_600_000, updatedAt: at + 500 };
  const report = assembleReport({ state, plan: run.plan, changes: [], summaries: [], finishedAt: at });
  return { state, report, sample: sampleOfState(state) };
}

export const reportFile = (id: string, options = {}) => ({
  [`.harness/history/${id}/report.json`]: JSON.stringify(pastRun(id, options).report),
  [`.harness/history/${id}/report.md`]: `# ${id}\n`,
});

export const stateFile = (state, ...folder: string[]) => ({
  [join(...folder, state.id, 'state.json')]: JSON.stringify(state),
});
