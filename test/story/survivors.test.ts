import { assembleReport } from '../../src/reporting/report/report.js';
import { JUDGES, WRITERS, fails, passes, play } from './simulator.js';

const SURVIVOR = { path: 'src/slug.js', line: 2, from: 'n < 10', to: 'n <= 10' };
const surviving = { mutants: { tried: 3, caught: 2, survived: [SURVIVOR] }, warnings: ['First', 'Second'] };
const reportOf = ({ state, plan }) => assembleReport({ state, plan, changes: [], summaries: [], finishedAt: 0 });

describe('mutants that survive', () => {
  it('go to the tester once, before the verdict, and spend no retry and no second inspection', () => {
    const run = play({ gates: [surviving, surviving] });
    expect(run.turns).toEqual([...WRITERS, 'inspector', 'tester', 'verifier']);
    expect(run.state).toMatchObject({ completed: true, attempt: 1, retries: [] });
    expect(run.script.gates).toEqual([]);
    expect(reportOf(run).mutants.survived).toEqual([SURVIVOR]);
    expect(play({ gates: [{ mutants: { tried: 3, caught: 3, survived: [] } }] }).turns).toEqual([
      ...WRITERS,
      ...JUDGES,
    ]);
  });

  it('cost no second run of the gates if the tester changes nothing', () => {
    const run = play({ gates: [surviving, {}], tester: [{}, { isIdle: true }] });
    expect([run.status, run.turns.slice(-2), run.script.gates]).toEqual(['completed', ['tester', 'verifier'], [{}]]);
  });

  it('wait while a gate is red, and do not come back after a retry', () => {
    const red = play({ gates: [{ ...surviving, status: 'red' }, surviving], verifier: [fails()] });
    expect(red.turns).toEqual([...WRITERS, ...JUDGES, ...WRITERS, 'inspector', 'tester', 'verifier']);
    const twice = play({ gates: [surviving, surviving, surviving], verifier: [fails()] });
    expect(twice.turns.slice(-5)).toEqual([...WRITERS, ...JUDGES]);
  });

  it('stop nothing if the tester gives up', () => {
    const run = play({ gates: [surviving], tester: [{}, { 'blocked.json': { reason: 'No.' } }] });
    expect([run.status, run.delivered]).toEqual(['completed', 'commit of tree-3']);
  });
});

it("shows the verifier's answer beside each warning", () => {
  const verifier = [passes({ warning_answers: [{ warning: 2, answer: 'It is harmless.' }] })];
  const { warnings, attention } = reportOf(play({ gates: [{ warnings: ['First', 'Second'] }], verifier }));
  expect(warnings).toEqual([
    { warning: 'First', answer: null },
    { warning: 'Second', answer: 'It is harmless.' },
  ]);
  expect(attention).toMatchObject([
    { message: 'First.', answer: null },
    { message: 'Second.', answer: 'It is harmless.' },
  ]);
});

describe('a request made with reopen', () => {
  const reopened = (verifier) =>
    play({ verifier: [passes(), ...verifier] })
      .send({ type: 'reopen', plan: 'p', note: 'Drop emoji.' })
      .run();
  const judged = (met) =>
    passes({ criteria: [1, 2].map((criterion) => ({ criterion, met: criterion === 1 || met, evidence: 'Seen.' })) });

  it('is judged like a criterion', () => {
    const run = reopened([judged(false), judged(true)]);
    expect(run.state.retries).toHaveLength(1);
    expect(reportOf(run).criteria[1]).toMatchObject({ text: 'Drop emoji.', met: true });
  });

  it('is shown as not judged if the outputs leave it out', () => {
    const run = reopened([passes()]);
    expect([run.status, reportOf(run).criteria[1].met]).toEqual(['completed', null]);
  });
});
