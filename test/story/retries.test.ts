import { refusalOf } from '../../src/run/transitions/refusals.js';
import { JUDGES, Simulator, WRITERS, fails, finding, fix, passes, play } from './simulator.js';

const ALL = [...WRITERS, ...JUDGES];
const at = (...locations: string[]) => locations.map((location) => ({ location, problem: 'Bad.', required: 'Good.' }));
const retried = (category: string, issues = at('the work'), script = {}) =>
  play({ verifier: [fails({ category, issues })], ...script }).turns.slice(5);
const DEAD = { ending: { kind: 'failed', message: 'Dead.', resumable: false } };

describe('a retry after a verdict', () => {
  it.each([
    ['implementation', at('src/slug.js'), ALL],
    ['validation', at('src/slug.js'), ['tester', ...JUDGES]],
    ['validation', at('test/a.test.js:3', 'slug() in test/b.test.js'), ['tester', ...JUDGES]],
    ['validation', at('test/a.test.js', '`docs/architecture.md`, line 4'), ALL.slice(1)],
    ['validation', at('test/a.test.js', 'the manual'), ALL.slice(1)],
    ['documentation', at('docs/architecture.md'), ['documenter', 'verifier']],
  ])('of the category %s, at %j, runs %j', (category, issues, turns) => {
    expect(retried(category, issues)).toEqual(turns);
  });

  it('runs no later writer and no inspector unless the code has changed', () => {
    for (const turn of [{ isIdle: true }, { paths: ['README.md'] }])
      expect(retried('implementation', undefined, { implementer: [{}, turn] })).toEqual(['implementer', 'verifier']);
  });

  it('runs the stage of a small fix', () => {
    const findings = [{ ...finding(), fix: fix({ needs: 'wording', paths: ['docs/architecture.md'] }) }];
    expect(play({ verifier: [fails({ category: 'validation', findings })] }).turns.slice(5)).toEqual(ALL.slice(1));
  });

  it("lets the later stages hear a person's message", () => {
    const run = new Simulator({ verifier: [fails({ category: 'validation' })] });
    run.run(() => run.state.attempt === 2).send({ type: 'steer', text: 'Document the limit too.' });
    expect(run.run().turns.slice(5)).toEqual(ALL.slice(1));
  });

  it('goes back to a stage that was left out, if its work has gone stale', () => {
    const run = play({ verifier: [fails({ category: 'validation' }), fails({ category: 'documentation' })] });
    expect(run.turns.slice(5)).toEqual(['tester', ...JUDGES, 'documenter', 'verifier']);
  });

  it('inspects a change of documents if the last inspection was missed', () => {
    const turns = retried('documentation', undefined, { inspector: [DEAD, DEAD] });
    expect(turns).toEqual(['verifier', 'documenter', ...JUDGES]);
  });
});

describe('a correction to a document', () => {
  const verifier = [
    passes({ findings: [{ ...finding(), fix: fix({ needs: 'wording', paths: ['docs/architecture.md'] }) }] }),
  ];

  it('costs two turns', () => {
    expect(play({ verifier })).toMatchObject({ status: 'completed', turns: [...ALL, 'documenter', 'verifier'] });
  });

  it('is inspected if the work before it was not', () => {
    expect(play({ verifier, inspector: [DEAD, DEAD] }).turns.slice(6)).toEqual(['documenter', ...JUDGES]);
  });

  it('is undone without a verdict if it turns a gate red', () => {
    const run = play({ verifier, gates: [{}, { status: 'red' }] });
    expect([run.turns.slice(5), run.delivered, run.briefs]).toEqual([['documenter'], play().delivered, ['F1']]);
  });
});

describe('a red gate', () => {
  const red = (gate: string, more = {}) => ({ red: [{ gate, ...more }] });
  const UNPROVEN = red('fails-before');

  it.each([
    [UNPROVEN, ['tester']],
    [red('checks', { files: ['test/a.test.js'] }), ['tester']],
    [red('checks', { files: ['src/slug.js'] }), ['implementer']],
    [red('commit', { files: ['src/slug.js', 'test/a.test.js'] }), ['implementer', 'tester']],
  ])('%j goes to %j with no verdict, and spends a retry', (gates, writers) => {
    const run = play({ gates: [gates] });
    expect(run.turns).toEqual([...WRITERS, 'inspector', ...writers, ...JUDGES]);
    expect(run.state).toMatchObject({ completed: true, attempt: 2, retries: [{ stage: writers[0] }] });
  });

  const noted = {
    'tests.json': { covers: [{ criterion: 1, files: ['test/a.test.js'], note: 'The source is wrong.' }] },
  };
  it.each([
    ['a test fails', { gates: [red('suite')] }],
    ['tests are lost', { gates: [red('census')] }],
    ['the scope is too narrow', { gates: [red('scope')] }],
    ['nothing has changed', { gates: [red('fails-before', { blames: 'change' })] }],
    ['no file is named', { gates: [red('commit', { files: [] })] }],
    ['another red gate has no clear owner', { gates: [{ ...UNPROVEN, status: 'red' }] }],
    ['an expectation has changed', { gates: [{ ...UNPROVEN, changed: ['test/old.test.js'] }] }],
    ['the tester blames the source', { gates: [UNPROVEN], tester: [noted] }],
  ])('goes to the verifier if %s', (_, script) => {
    const run = play(script);
    expect([run.turns.slice(0, 5), run.state.retries.length]).toEqual([ALL, 1]);
  });

  it('goes to the verifier when it is red again, and in the last attempt, and is never delivered', () => {
    const run = play({ gates: Array(4).fill(UNPROVEN) }, { config: { max_retries: 3 } });
    expect(run.turns.slice(3, 7)).toEqual(['inspector', 'tester', ...JUDGES]);
    expect([run.code, run.delivered]).toEqual(['max_retries', undefined]);
    expect(play({ gates: [UNPROVEN] }, { config: { max_retries: 0 } })).toMatchObject({
      turns: ALL,
      code: 'max_retries',
    });
  });

  it("keeps the last verdict's points for the next verdict to check", () => {
    const run = new Simulator({ verifier: [fails()], gates: [{}, UNPROVEN] });
    run.run(() => run.state.attempt === 3);
    expect(run.state.guidance.issues.map(({ location }) => location)).toEqual(['src/slug.js', 'the fails-before gate']);
  });

  it('does not make the first verdict look like a raised demand', () => {
    const verdict = fails({ guidance: [{ point: 1, met: true }] });
    expect(play({ gates: [UNPROVEN], verifier: [verdict] }).turns).not.toContain('adjudicator');
    expect(play({ verifier: [fails(), verdict] }).turns).toContain('adjudicator');
  });
});

describe('reopen --stage', () => {
  const request = (stage?: string, more = {}) => ({
    type: 'reopen' as const,
    plan: 'p',
    note: 'A typo.',
    stage,
    ...more,
  });
  const mutants = { tried: 1, caught: 0, survived: [{ path: 'src/slug.js', line: 1, from: '<', to: '<=' }] };

  it.each([
    [undefined, [...WRITERS, 'inspector', 'tester', 'verifier']],
    ['tester', ['tester', 'documenter', 'inspector', 'tester', 'verifier']],
    ['documenter', ['documenter', 'verifier']],
  ])('at %s runs %j', (stage, turns) => {
    const run = play({ gates: Array(4).fill({ mutants }) });
    expect(run.send(request(stage)).run().turns.slice(6)).toEqual(turns);
  });

  it('goes back to an earlier stage if the verifier finds that the note needs it', () => {
    const run = play({ verifier: [passes(), fails()] }).send(request('documenter'));
    expect(run.run().turns.slice(5)).toEqual(['documenter', 'verifier', ...ALL]);
  });

  it('refuses a stage that does not write, and to leave out stages of a story that has changed', () => {
    const { state, plan } = play();
    const refusal = (stage, more = {}) => refusalOf(state, request(stage, more), plan);
    expect(refusal('verifier').message).toContain('no stage "verifier" that may write');
    expect(refusal('documentor').next).toContain('documenter');
    expect(refusal('documenter', { rework: true }).next).toBe('Leave --stage out.');
    expect([refusal('documenter'), refusal('implementer', { rework: true })]).toEqual([undefined, undefined]);
  });
});

it.each([
  [true, ['implementer']],
  [false, ['inspector']],
])('after a new plan with onlySpending %s, a run that was out of retries goes on at %j', (onlySpending, first) => {
  const run = play({ verifier: [fails(), fails(), fails()] });
  const paid = run.turns.length;
  expect(run.state.hold.code).toBe('max_retries');
  run.resume({ plan: 'other', onlySpending }).run();
  expect(run.turns.slice(paid, paid + 1)).toEqual(first);
});
