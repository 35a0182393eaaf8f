import { JUDGES, Simulator, WRITERS, fails, passes, play } from './simulator.js';

const CHANGED = { changed: ['old.test.js > joins words'] };
const tied = (criterion = 1) => passes({ expectations: [{ id: CHANGED.changed[0], criterion }] });
const ATTEMPT = [...WRITERS, ...JUDGES];

describe('a changed expectation', () => {
  it('is delivered at once when the verdict ties it', () => {
    const run = play({ gates: [CHANGED], verifier: [tied()] });
    expect([run.status, run.turns]).toEqual(['completed', ATTEMPT]);
  });

  it.each([
    ['leaves its tie out', passes()],
    ['ties it to a criterion that does not exist', tied(2)],
  ])('costs a re-run, and no attempt, when a passing verdict %s', (_, verdict) => {
    const run = new Simulator({ gates: [CHANGED], verifier: [verdict, tied()] }).run((step) => step.situation);
    expect(run.state.steps[0].situation).toMatch(/fail the verdict\n.*not tied: "old.test.js > joins words"/);
    run.run();
    expect([run.status, run.state.attempt, run.turns]).toEqual(['completed', 1, [...ATTEMPT, 'verifier']]);
  });

  it('makes its gate red when the re-run leaves it untied too', () => {
    const run = play({ gates: [CHANGED] }, { config: { max_retries: 0 } });
    expect([run.code, run.turns]).toEqual(['max_retries', [...ATTEMPT, 'verifier']]);
    expect(run.state.guidance.issues).toMatchObject([{ location: 'the expectations gate' }]);
  });

  it.each([
    ['the verdict fails the work', { gates: [CHANGED], verifier: [fails()] }],
    ['another gate is red', { gates: [{ ...CHANGED, status: 'red' }] }],
  ])('spends the attempt with no re-run when %s', (_, script) => {
    const run = play(script);
    expect([run.state.attempt, run.turns]).toEqual([2, [...ATTEMPT, ...ATTEMPT]]);
  });
});
