import { contractFaults } from '../../src/agents/outputs/build-faults.js';
import { bringsFirstSuite } from '../../src/build/plan.js';
import { planNow } from '../../src/flows/index.js';
import { NO_SUITE } from '../../src/project/config/build.js';
import { contractDigest } from '../../src/run/state/build.js';
import { buildSections } from '../../src/turns/prompt/build.js';
import { contract, objects, scores, spec } from './samples.js';
import { BuildSimulator, play } from './simulator.js';

const SPRINT = ['contract-author', 'contract-critic', 'generator', 'candidate', 'check', 'evaluator', 'close-sprint'];
const TWO = { planner: [spec('Greet', 'Wave')] };
const times = (count, turn) => Array(count).fill(turn);
const low = (correctness, more = {}) => scores({ correctness }, more);
const section = (build, name) => buildSections(build.plan, build.state.build)[name]();
const withApp = (profile, check) => [contract({ profile, app: { command: 'serve' }, checks: [check] })];
const IN_BROWSER = withApp('browser', { browser: [{ see: 'hello' }] });

describe('the plan', () => {
  it('takes the least outputs through two sprints, each on the last', () => {
    const build = new BuildSimulator(TWO).run('close-sprint').run('generator');
    expect(build.state).toMatchObject({ base: 'sprint-1', parent: 'sprint-1', published: 'sprint-1', attempt: 1 });
    expect(build.run().done).toEqual(['prepare', 'baseline', 'planner', ...SPRINT, ...SPRINT, 'finish']);
    expect(build.status).toBe('completed');
  });

  it('waits for approval, and plans again when changes are asked for', () => {
    const build = play({ planner: [spec('Greet'), spec('Wave')] }, { yes: false });
    expect(build.hold).toMatchObject({ status: 'waiting', details: expect.arrayContaining(['Sprint 1: Greet']) });
    expect(build.send({ type: 'wake' }).run().status).toBe('waiting');

    build.send({ type: 'approve', changes: 'Wave instead' }).run('planner');
    expect(section(build, 'goal')).toContain('Wave instead');
    expect(section(build, 'spec')).toContain('Sprint 1: Greet');
    expect(build.run().hold.details.join('\n')).toMatch(
      /^Goal\n {2}\w.*Wave instead.*It greets.*Sprint 1: Wave.*Components.*A script.*Data flow.*A name in.*Edge cases.*No name$/s,
    );
    expect(build.count('contract-author')).toBe(0);
    expect(build.approve().status).toBe('completed');
  });

  it.each([
    ['a part missing', { 'spec.json': { ...spec('Greet')['spec.json'], data_flow: undefined } }],
    ['too many sprints', spec(...times(11, 'Greet'))],
  ])('gives a spec with %s one more turn', (_, bad) => {
    expect(play({ planner: [bad] }).status).toBe('completed');
    const build = play({ planner: [bad, bad] });
    expect([build.hold.code, build.count('planner')]).toEqual(['max_reruns', 2]);
  });
});

describe('the contract', () => {
  it('is drafted again with the objections, and frozen when agreed', () => {
    const script = { 'contract-author': [{}, contract({ objective: 'Harder.' })], 'contract-critic': [objects()] };
    const build = new BuildSimulator(script).run('contract-critic').run('contract-author');
    expect(section(build, 'draft')).toMatch(/It greets\.[^]*It is too easy\./);
    expect(build.sprints[0].frozen).toBeNull();
    const [sprint] = build.run().sprints;
    expect(sprint).toMatchObject({ contract: { objective: 'Harder.' }, frozen: { by: 'agreement' } });
    expect(contractDigest(sprint)).not.toBe(contractDigest(play().sprints[0]));
  });

  const stubborn = { 'contract-critic': times(5, objects('No.')) };
  it('waits for a person after five rounds, who may accept it or have it drafted again', () => {
    const build = play(stubborn);
    expect(build.hold).toMatchObject({ code: 'contract', details: expect.arrayContaining(['  - No.']) });
    expect([build.count('contract-author'), build.count('generator')]).toEqual([5, 0]);
    expect(build.approve().sprints[0]).toMatchObject({ status: 'passed', frozen: { by: 'person' } });

    const other = play(stubborn).send({ type: 'approve', changes: 'Leave out names' }).run('contract-author');
    expect(section(other, 'draft')).toContain('Leave out names');
    expect(other.run().sprints[0].frozen.by).toBe('agreement');
  });

  it('can be accepted in advance', () => {
    const build = play(stubborn, { accept_contracts: true, max_rounds: 2 });
    expect([build.status, build.count('contract-critic')]).toEqual(['completed', 2]);
  });

  it.each([
    [{ profile: 'browser' }, /needs a check of that kind/],
    [{ profile: 'static', checks: [{ file: 'a' }, { command: 'true' }] }, /nothing runs/],
    [{ profile: 'static', checks: [{ file: '../a' }] }, /must lie in the project/],
    [{ profile: 'api', checks: [{ request: { path: '/' } }] }, /starts the app/],
    [{ profile: 'api', checks: [{ request: { path: 'books' } }] }, /must be a path in the app/],
    [{ profile: 'browser', checks: [{ browser: [{ click: 'a' }] }] }, /shows nothing/],
    [{ no_failing_test: 'None' }, /no_failing_test/],
    [{ commands: { test_command: 'true', test_report: '../junit.xml' } }, /commands\.test_report/],
  ])('is refused when it cannot be checked: %j', (more, fault) => {
    expect(contractFaults(contract(more)['contract.json'] as never).join()).toMatch(fault);
  });

  it("supplies the commands of a project that has none, and a failed sprint's go with it", () => {
    const drafts = ['one', 'two', 'three'].map((test_command) => contract({ commands: { test_command } }));
    const script = { planner: [spec('A', 'B', 'C')], 'contract-author': drafts, check: [{ suite: 'red' }] };
    const settings = { config: { test_command: NO_SUITE }, max_attempts: 1, on_failure: 'skip' };
    const build = new BuildSimulator(script, settings);
    const seen = [1, 2, 3].map(() => {
      const { state, plan } = build.run('generator').run('check');
      return [planNow(state, plan).config.test_command, bringsFirstSuite(plan, state.build)];
    });
    expect(seen.join(' ')).toBe('one,true two,true two,false');
    expect(build.count('baseline')).toBe(0);
  });
});

describe('an attempt', () => {
  it.each([
    ['the suite', [{ suite: 'red' }], /suite gate is red[^]*not ok 1/],
    ['a check', [{ fails: 1 }], /check "hello" fails:\nexit 7/],
  ])('pays no evaluator when %s is red, and hands the output on', (_, check, feedback) => {
    const build = new BuildSimulator({ check }).run('check').run('generator');
    expect([build.state.attempt, build.count('evaluator')]).toEqual([2, 0]);
    expect(section(build, 'feedback')).toMatch(feedback);
  });

  it("fails on an earlier sprint's check", () => {
    const { sprints } = play({ ...TWO, check: [{}, { fails: 1 }] });
    expect(sprints[1].attempts[0].result.feedback).toEqual([expect.stringMatching(/^Sprint 1 had passed/)]);
  });

  it('is not used up by a fault of the machine', () => {
    const build = play({ check: [{ environment: 'No browser.' }] });
    expect(build.hold.code).toBe('environment');
    expect([build.resume().status, build.count('generator'), build.starts]).toEqual(['completed', 1, ['first']]);
  });

  it('calls the judges that its checks call for', () => {
    const judges = (drafts) => Object.keys(play({ 'contract-author': drafts }).sprints[0].attempts[0].scorecards);
    expect(judges([])).toEqual(['evaluator']);
    expect(judges(withApp('api', { request: { path: '/' } }))).toEqual(['evaluator', 'app-evaluator']);
    expect(judges(IN_BROWSER)).toEqual(['evaluator', 'app-evaluator', 'design-judge']);
  });

  it('takes the lowest score in each dimension', () => {
    const design = scores({ design_quality: 10, originality: 8, usability: 10, craft: 8.5 });
    const build = play({ 'contract-author': IN_BROWSER, 'app-evaluator': [low(7.9)], 'design-judge': [design] });
    expect(build.sprints[0].attempts.map(({ result }) => result)).toMatchObject([
      { passed: false, scores: { correctness: 7.9, tests: 9, craft: 8.5, usability: 10 } },
      { passed: true },
    ]);
  });

  it('passes at the pass score, and never with a criterion unmet', () => {
    const unmet = { criteria: [{ criterion: 1, met: false, evidence: 'Silent.' }] };
    expect(play({ evaluator: [low(8)] }).starts).toHaveLength(1);
    expect(play({ evaluator: [low(8)] }, { pass_score: 9 }).starts).toHaveLength(2);
    expect(play({ evaluator: [low(10, unmet)] }).starts).toHaveLength(2);
  });

  it('is not decided by a scorecard that leaves something out', () => {
    const build = play({ evaluator: [scores({ tests: undefined }), scores({}, { criteria: [] })] });
    expect(build.hold).toMatchObject({
      code: 'max_reruns',
      details: [expect.stringMatching(/criterion 1 is missing/)],
    });
  });

  it.each([
    ['iterates while scores rise', { evaluator: [low(4), low(5), low(6)] }, {}, 'first iterate iterate iterate'],
    ['pivots when they stall', { evaluator: [low(5), low(5), low(2)] }, {}, 'first iterate pivot iterate'],
    ['pivots when told to', { evaluator: [low(5, { pivot: true })] }, {}, 'first pivot'],
    [
      'looks past a red gate',
      { evaluator: [low(5), low(4)], check: [{}, { fails: 1 }] },
      {},
      'first iterate iterate pivot',
    ],
    ['can always start clean', { check: [{ fails: 1 }] }, { clean_attempts: true }, 'first pivot'],
  ])('%s', (_, script, settings, starts) => {
    const build = play(script, settings);
    expect(build.starts.join(' ')).toBe(starts);
    expect(build.count('start-over')).toBe(starts.split('pivot').length - 1);
  });
});

describe('a sprint that is out of attempts', () => {
  const failing = { ...TWO, evaluator: [3, 4, 5, 6, 7].map((score) => low(score, { feedback: ['Say hello.'] })) };
  const statuses = ({ report }) => report.sprints.map(({ status }) => status);

  it('shows the last scorecard, and tries again on resume', () => {
    const build = play(failing);
    expect(build.hold).toMatchObject({ status: 'escalated', code: 'max_attempts' });
    expect(build.hold.details.join('\n')).toMatch(/correctness 7[^]*Say hello\./);
    expect([build.count('generator'), build.report.result]).toEqual([5, null]);
    expect(build.resume().report).toMatchObject({ result: 'PASS', attempts: 7 });
  });

  it('can be skipped, and is then never built on', () => {
    const build = play(failing).send({ type: 'resume', plan: 'p', changes: [], skip: true }).run('generator');
    expect(build.state).toMatchObject({ base: 'base', parent: 'base', published: null });
    expect(build.run().hold.code).toBe('build_failed');
    expect(build.report).toMatchObject({ result: 'FAIL', sprints_done: 1, commit: 'sprint-2' });
    expect(build.report.sprints[0]).toMatchObject({ status: 'failed', side_branch: 'build/build-001-sprint-1' });
  });

  it('can be cancelled, with a final report', () => {
    const build = play(failing).send({ type: 'cancel' }).run();
    expect([build.report.result, statuses(build)]).toEqual(['FAIL', ['failed', 'planned']]);
    expect(build.record['report.md']).toMatch(/^# FAIL[^]*build\/build-001-sprint-1/);
  });

  it.each([
    ['skip', ['failed', 'passed']],
    ['stop', ['failed', 'planned']],
  ])('follows on_failure: %s', (on_failure, expected) => {
    const build = play(failing, { on_failure });
    expect([build.hold.code, statuses(build)]).toEqual(['build_failed', expected]);
  });
});

describe('holds', () => {
  const edited = { tree: 'their tree', edited: ['a.js'] };

  it("judge a person's edits again, with no new turn of the generator", () => {
    const build = new BuildSimulator({ prepare: [{}, edited] }).run('evaluator').send({ type: 'pause' }).run();
    build.done = [];
    expect(build.resume().done).toEqual(['prepare', ...SPRINT.slice(3), 'finish']);
  });

  it('are followed by a look at the checkout when the build is in place', () => {
    const afterPause = (inPlace) => {
      const build = play({ 'contract-critic': [{ ending: { kind: 'no-capacity', message: 'Full.' } }] }, { inPlace });
      return build.send({ type: 'time-up' }).state.steps[0].kind;
    };
    expect([afterPause(true), afterPause(false)]).toEqual(['prepare', 'turn']);
  });

  it('count the default dollars by the sprint', () => {
    const costly = (cost) => play({ ...TWO, generator: times(2, { cost }) });
    expect([costly(80).status, costly(101).hold.code]).toEqual(['completed', 'max_run_cost_usd']);
  });

  it('count time by the sprint, and dollars by the build', () => {
    const slow = (ms) => play({ ...TWO, generator: times(2, { ms }) }, { config: { max_run_seconds: 10 } });
    expect([slow(9000).status, slow(11_000).hold.code]).toEqual(['completed', 'max_run_seconds']);
    expect(play(TWO, { config: { max_run_cost_usd: 7 } }).hold.code).toBe('max_run_cost_usd');
  });
});

it.each([
  ['planner', 'planner', ['Greet people']],
  ['sprints', 'none', ['Greet works', 'Wave works']],
  ['negotiation', 'contract-critic', ['Greet works']],
  ['evaluator', 'evaluator', ['Greet works']],
])('does without the %s, and says so', (part, role, criteria) => {
  const build = play(TWO, { [part]: false, yes: part !== 'planner' });
  expect([build.status, build.count(role), build.sprints[0].criteria]).toEqual(['completed', 0, criteria]);
  expect(build.record['report.md']).toContain(`Switched off: ${part}.`);
});

it('reports each sprint, and tells each disagreement and lost point', () => {
  const lost = { lost: { correctness: 'It <b>shouts</b>.' } };
  const build = play({ ...TWO, 'contract-critic': [objects()], evaluator: [low(5, lost), {}, scores({ tests: 10 })] });
  expect(build.report).toMatchObject({ result: 'PASS', sprints_done: 2, sprints_total: 2, attempts: 3, off: [] });
  const { record } = build;
  expect(record['report.md']).toMatch(/Average score: 9\.2 of 10[^]*\| 2 +\| Wave +\| 1 +\| 9\.3 +\| passed/);
  expect(record['transcript.md']).toMatch(/It is too easy\.[^]*critic agreed[^]*correctness 5: It .*shouts/);
  expect(record['transcript.md']).not.toMatch(/(?<!\\)<b>/);
  expect(record['sprints/sprint-1/evaluation-1.md']).toContain('fell short');
});
