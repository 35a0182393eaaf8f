import { evidenceSection } from '../../src/turns/prompt/build.js';
import { scores } from './samples.js';
import { BuildSimulator, play } from './simulator.js';

const CHANGED = { changed: ['old.test.js > greets'] };
const tiedTo = (criterion) => scores({}, { expectations: [{ id: 'old.test.js > greets', criterion }] });
const resultsOf = (build) => build.sprints[0].attempts.map(({ result }) => result.passed);

describe('a changed expectation', () => {
  it('stands when the evaluator ties it to a criterion', () => {
    const build = play({ check: [CHANGED], evaluator: [tiedTo(1)] });
    expect(resultsOf(build)).toEqual([true]);
    expect(build.report.sprints[0]).toMatchObject({ unproven: [], changed_expectations: CHANGED.changed });
    expect(build.record['transcript.md']).toContain('tied to criterion 1');
  });

  it('is asked about again if the evaluator forgets it', () => {
    const build = play({ check: [CHANGED], evaluator: [scores(), tiedTo(1)] });
    expect([resultsOf(build), build.count('evaluator')]).toEqual([[true], 2]);
  });

  it.each([
    ['is called a regression', [scores({}, { feedback: ['No criterion asks for it.'] })]],
    ['stays forgotten', [scores(), scores()]],
    ['is tied to no real criterion', [tiedTo(2), tiedTo(2)]],
  ])('fails the attempt, whatever the scores, if it %s', (_, evaluator) => {
    const build = play({ check: [CHANGED], evaluator });
    expect(resultsOf(build)).toEqual([false, true]);
    expect(build.sprints[0].attempts[0].result.feedback[0]).toMatch(/expectations gate is red[^]*old\.test\.js/);
  });

  it('is only unproven if it stays untied in a build that release 0.1.0 began', () => {
    const build = new BuildSimulator({ check: [CHANGED] });
    build.state.build.isLenient = true;
    expect(resultsOf(build.run())).toEqual([true]);
    expect(build.report.sprints[0].unproven).toMatchObject([{ gate: 'expectations' }]);
  });

  it('is reported as unproven when there is no evaluator', () => {
    const build = play({ check: [CHANGED] }, { evaluator: false });
    expect(build.status).toBe('completed');
    expect(build.record['report.md']).toContain('The expectations gate is unproven');
  });
});

it('shows the judges the warnings and a check that passed before, and reports their answers', () => {
  const build = new BuildSimulator({
    check: [{ ...CHANGED, warnings: ['A mutant lives.'], passedBefore: true }],
    evaluator: [
      { 'scorecard.json': { ...tiedTo(1)['scorecard.json'], warning_answers: [{ warning: 1, answer: 'Harmless.' }] } },
    ],
  }).run('evaluator');
  const shown = (readsCode) => evidenceSection(build.state.proof, build.state.build.evidence, readsCode);
  expect(shown(true)).toMatch(/also passes on[^]*old\.test\.js[^]*1\. A mutant lives\.\n2\. The check "hello" passes/);
  expect(shown(false)).toContain('A mutant lives.');
  expect(shown(false)).not.toContain('old.test.js');
  expect(build.run().report.sprints[0].warnings).toEqual([
    { warning: 'A mutant lives.', answer: 'Harmless.' },
    { warning: expect.stringContaining('proves nothing new'), answer: null },
  ]);
});

it('reports on attempts as release 0.1.0 stored them', () => {
  const build = play();
  for (const key of ['base', 'warnings', 'expectations']) delete build.sprints[0].attempts[0][key];
  expect(build.report.sprints[0]).toMatchObject({ status: 'passed', warnings: [], changed_expectations: [] });
});
