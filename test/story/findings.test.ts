import fc from 'fast-check';
import { areaOf, briefOf } from '../../src/backlog/brief.js';
import {
  JUDGES,
  PRECEDENT,
  Simulator,
  WRITERS,
  choice,
  disputes,
  fails,
  finding,
  finds,
  fix,
  passes,
  play,
  rules,
} from './simulator.js';

const died = { ending: { kind: 'failed', message: 'It died.', resumable: false } };
const asks = (more = {}, verdict = {}) => passes({ findings: [finding({ fix: fix(more) })], ...verdict });
const weighs = (handling, verdict = {}) => passes({ weighed: [{ id: 'F1', ...handling }], ...verdict });
const confirms = weighs({ repaired: 'Seen.' });
const afterFirstVerdict = (run) => run.turns.slice(5);

describe('an inspection', () => {
  it('files what is about the surroundings, and what the verdict ignores', () => {
    const run = play({ inspector: [finds(finding({ about: 'surroundings' }), finding())] });
    expect(run).toMatchObject({ ends: ['filed surroundings', 'filed ignored'], briefs: ['F1', 'F2'] });
  });

  it('that fails twice is on record as missed, and the story goes on', () => {
    expect(play({ inspector: [died] }).state.missed).toEqual([]);
    expect(play({ inspector: [died, died] })).toMatchObject({
      status: 'completed',
      state: { missed: [{ stage: 'inspector' }] },
    });
  });

  it('that stays invalid keeps its sound findings, and records the refusal of the others', () => {
    const bad = finds(finding({ about: 'surroundings' }), finding({ pipeline: 'nope' }), { title: 'Half' });
    const run = play({ inspector: [bad, bad] });
    expect(run.ends).toEqual(['filed surroundings', 'dropped refused', 'dropped refused']);
    expect(run.state.ledger[1].end.note).toContain('no pipeline nope');
  });

  it('loses nothing of an invalid output when the next turn forgets it, and records no refusal of what it fixes', () => {
    const bad = finds(finding({ about: 'surroundings' }), finding({ title: 'Half', severity: 9 }));
    expect(play({ inspector: [bad, finds()] }).ends).toEqual(['filed surroundings', 'dropped refused']);
    expect(play({ inspector: [bad, finds(finding({ title: 'Half' }))] }).ends).toEqual([
      'filed surroundings',
      'filed ignored',
    ]);
  });

  it('makes one brief of a defect that has the same title or is named as a repeat, and keeps the wordings', () => {
    const worded = [
      { title: 'Empty titles crash' },
      { title: 'Empty titles crash.' },
      { title: 'Throws on ""', same_as: 'F1' },
    ].map((words) =>
      finds(finding({ about: 'surroundings', body: `${words.title}.`, paths: ['./src/slug.js:3'], ...words })),
    );
    const run = play({ inspector: worded, verifier: [fails(), fails()] });
    expect(run.briefs).toEqual(['F1']);
    expect(run.state.ledger[0].wordings).toHaveLength(2);
  });

  it.each([
    ['in one output', [finds(finding(), finding({ title: 'Another' }))]],
    [
      'in one file and category, and nearly the same words',
      [finds(finding()), finds(finding({ title: `${finding().title} twice` }))],
    ],
    ['when it says so', [finds(finding()), finds(finding({ title: 'Another', same_as: 'none' }))]],
    ['when the later is of the gravest kind', [finds(finding()), finds(finding({ severity: 3 }))]],
    ['in another file', [finds(finding()), finds(finding({ paths: ['src/url.js'] }))]],
  ])('keeps two defects apart %s', (_when, inspector) => {
    expect(play({ inspector, verifier: [fails()] }).briefs).toEqual(['F1', 'F2']);
  });
});

describe('a small fault', () => {
  it.each([
    [{ needs: 'wording', paths: ['docs/architecture.md'] }, 'correction', ['documenter']],
    [{}, 'repair', ['implementer']],
    [{ needs: 'test', assert: 'No throw.' }, 'repair', ['implementer', 'tester']],
  ])('is fixed by its owner with no retry spent: %j', (more, kind, stages) => {
    const run = play({ verifier: [asks(more), confirms] });
    expect(afterFirstVerdict(run)).toEqual([...stages, ...(kind === 'repair' ? JUDGES : ['verifier'])]);
    expect(run).toMatchObject({ ends: ['repaired'], briefs: [], state: { attempt: 1, passes: [{ kind }] } });
  });

  it('is repaired on the word of any check, but never in the tree where it was seen', () => {
    const seen = { 'findings.json': { findings: [], repaired: [{ id: 'F1', evidence: 'Seen.' }] } };
    expect(play({ inspector: [{}, seen], verifier: [asks()] }).ends).toEqual(['repaired']);
    expect(play({ inspector: [finds(finding())], verifier: [confirms] }).ends).toEqual(['filed ignored']);
  });

  it('cannot be sent to the backlog by the verifier, only dropped', () => {
    const run = play({
      verifier: [passes({ findings: [finding()] }), passes({ findings: [finding({ drop: 'Trivial.' })] })],
    });
    expect(afterFirstVerdict(run)).toEqual(['verifier']);
    expect(run).toMatchObject({ ends: ['dropped verifier'], briefs: [] });
  });

  it('is filed once the passes are used up', () => {
    const again = weighs({ fix: fix() });
    expect(play({ verifier: [asks(), again, again] })).toMatchObject({
      ends: ['filed passes-used-up'],
      state: { passes: { length: 2 } },
    });
  });

  it.each([
    ['a failed verdict', { verifier: [asks(), fails()] }],
    ['a red gate', { verifier: [asks(), confirms], gates: [{}, { status: 'red' }] }],
    ['a stage that dies', { verifier: [asks()], implementer: [{}, died, died] }],
  ])('is filed, and what had passed is delivered, after %s', (_what, script) => {
    expect(play(script)).toMatchObject({
      delivered: 'commit of tree-3',
      ends: ['filed pass-undone'],
      state: { attempt: 1 },
    });
  });

  it('is not given up for the earlier work once the person has spoken since', () => {
    const run = new Simulator({ verifier: [asks(), fails()] });
    run
      .run(() => run.state.pass !== null)
      .send({ type: 'steer', text: 'Keep the dashes.' })
      .run();
    expect(run.state.attempt).toBe(2);
    expect(run.delivered).not.toBe('commit of tree-3');
  });
});

describe('a fix outside the scope', () => {
  const settings = {
    config: { blocked_paths: ['deploy/'] },
    story: {
      scope: { modify: ['src/', 'test/', 'docs/'], do_not_modify: ['src/url.js (others parse it)', 'src/old.js'] },
    },
  };
  it.each([
    ['lib/a.js', undefined, 'repaired'],
    ['src/url.js', 'Others parse it', 'repaired'],
    ['src/url.js', undefined, 'filed closed-path'],
    ['src/url.js', 'it is old', 'filed closed-path'],
    ['src/old.js', 'no reason', 'filed closed-path'],
    ['deploy/a.sh', undefined, 'filed closed-path'],
    ['.harness/config.yaml', undefined, 'filed closed-path'],
  ])('to %s, quoting %s, ends as %s', (path, quote, end) => {
    const run = play(
      { verifier: [asks({ paths: [path] }, { extend_scope: [{ path, reason: 'Needed.', quote }] }), confirms] },
      settings,
    );
    expect(run.ends).toEqual([end]);
    expect(run.lines.some((line) => line.includes(`now includes ${path}`))).toBe(end === 'repaired');
  });

  it("stays within the pipeline's limit", () => {
    const verdict = asks({ paths: ['lib/a.js'] }, { extend_scope: [{ path: 'lib/a.js', reason: 'Needed.' }] });
    expect(play({ verifier: [verdict] }, { ...settings, pipeline: { max_widenings: 0 } }).ends).toEqual([
      'filed closed-path',
    ]);
  });
});

describe('a design choice', () => {
  it('is made only on a precedent that exists', () => {
    expect(play({ verifier: [asks({ choice: choice(PRECEDENT) }), confirms] }).ends).toEqual(['repaired']);
    for (const precedent of [undefined, { ...PRECEDENT, quote: 'made up on the spot' }])
      expect(play({ verifier: [asks({ choice: choice(precedent) })] })).toMatchObject({
        ends: ['filed rejected-choice'],
        turns: { length: 5 },
      });
  });

  it('is undone when the next check disagrees, and the other fixes of its pass are made again', () => {
    const findings = [finding({ fix: fix({ choice: choice(PRECEDENT) }) }), finding({ title: 'Another', fix: fix() })];
    const run = play({
      verifier: [passes({ findings }), weighs({ disagree: 'No.' }), weighs({ id: 'F2', repaired: 'Seen.' })],
    });
    expect(run.ends).toEqual(['filed rejected-choice', 'repaired']);
    expect(run.state.passes).toMatchObject([{ undone: expect.any(String) }, { findings: ['F2'] }]);
  });
});

describe('the adjudicator', () => {
  const disputed = (ruling, more = {}) =>
    play({ verifier: [fails()], implementer: [{}, disputes(), disputes()], adjudicator: [rules(ruling)], ...more });

  it('sends a stage back when it upholds the point, and hears that dispute once', () => {
    expect(afterFirstVerdict(disputed('upheld'))).toEqual(['implementer', 'adjudicator', ...WRITERS, ...JUDGES]);
  });

  it('sets a point aside on the record, or stops for a person', () => {
    expect(disputed('overruled')).toMatchObject({
      ends: ['dropped overruled'],
      state: { rulings: [{ ruling: 'overruled' }] },
    });
    expect(disputed('escalated').code).toBe('dispute');
    expect(disputed('escalated').resume().run().status).toBe('completed');
  });

  it('is never asked about a gate', () => {
    expect(disputed('overruled', { verifier: [], gates: [{ status: 'red' }] }).turns).not.toContain('adjudicator');
  });

  const movedBar = (ruling, met = true, more = {}) =>
    play({ verifier: [fails(), fails({ guidance: [{ point: 1, met }] })], adjudicator: [rules(ruling)], ...more });

  it('rules on a verdict that fails work which met its guidance', () => {
    expect(movedBar('overruled')).toMatchObject({
      status: 'completed',
      state: { attempt: 2 },
      ends: ['dropped overruled'],
    });
    expect(movedBar('upheld').state.attempt).toBe(3);
    expect(movedBar('escalated').code).toBe('dispute');
    expect(movedBar('overruled', false).turns).not.toContain('adjudicator');
    expect(movedBar('overruled', true, { gates: [{}, { status: 'red' }] }).turns).not.toContain('adjudicator');
  });
});

describe('a brief', () => {
  it('takes its column from the table, its area from its paths and its pipeline from the config', () => {
    const { config } = new Simulator().plan;
    const brief = (more) =>
      briefOf({ id: 'F1', finding: finding(more), end: null } as never, { id: 's', nonce: 'n' }, config);
    expect([{}, { confidence: 'low' }, { severity: 3 }].map((more) => brief(more).column)).toEqual([
      'Ready',
      'Needs a look',
      'Urgent',
    ]);
    expect(brief({})).toMatchObject({ pipeline: 'story', pipeline_is_default: true, area: 'src' });
    expect(brief({ pipeline: 'refactor' }).pipeline_is_default).toBe(false);
    expect([['a/b/c.js', 'a/d.js'], ['a/b.js', 'c.js'], []].map(areaOf)).toEqual(['a', '.', '.']);
  });

  it('is made of an abandoned finding only when its code exists', () => {
    const run = new Simulator({ inspector: [finds(finding(), finding({ paths: ['src/url.js'] }))] });
    run.run((step) => step.stage === 'verifier').send({ type: 'cancel' });
    run.send({ type: 'interrupted', step: run.state.steps[0].id, activeMs: 0 }).run();
    expect(run).toMatchObject({ status: 'cancelled', ends: ['abandoned', 'abandoned'], briefs: ['F2'] });
  });
});

describe('a second defect of one category in one file', () => {
  const other = { title: 'Digits vanish', body: 'Numbers are stripped from every heading.' };
  const second = { findings: [finding({ ...other, fix: fix() })] };
  const confirmsBoth = passes({ weighed: ['F1', 'F2'].map((id) => ({ id, repaired: 'Seen.' })) });

  it('is fixed, though the same verdict finds the first repaired', () => {
    const run = play({ verifier: [asks(), weighs({ repaired: 'Seen.' }, second), confirmsBoth] });
    expect(run.ends).toEqual(['repaired', 'repaired']);
    expect(run.state.passes.map(({ findings }) => findings)).toEqual([['F1'], ['F2']]);
  });

  it('is fixed, though the same verdict drops the first', () => {
    const verifier = [weighs({ drop: 'Harmless.' }, second), confirmsBoth];
    expect(play({ inspector: [finds(finding())], verifier }).ends).toEqual(['dropped verifier', 'repaired']);
  });

  it('is not dropped with the first, while the first in its old words is', () => {
    const verifier = [fails({ weighed: [{ id: 'F1', drop: 'Harmless.' }] })];
    const after = (again) => play({ inspector: [finds(finding()), finds(finding(again))], verifier }).ends;
    expect(after(other)).toEqual(['dropped verifier', 'filed ignored']);
    expect(after({})).toEqual(['dropped verifier']);
  });
});

describe('an abandoned finding', () => {
  it('is open again when its run goes on', () => {
    const run = new Simulator({ inspector: [finds(finding())] });
    run.run((step) => step.stage === 'verifier').send({ type: 'cancel' });
    run.send({ type: 'interrupted', step: run.state.steps[0].id, activeMs: 0 }).run();
    expect(run.ends).toEqual(['abandoned']);
    expect(run.resume().run()).toMatchObject({ status: 'completed', ends: ['filed ignored'], briefs: ['F1'] });
  });
});

describe('a pass that is undone', () => {
  const atSecond = (stage, script) => {
    const run = new Simulator(script);
    return run.run((step) => step.stage === stage && run.turns.includes('verifier'));
  };

  it('leaves no summary for the report', () => {
    const { turns } = play({ verifier: [asks(), fails()] }).state;
    expect(turns.filter(({ stage }) => stage === 'implementer').map(({ accepted }) => accepted)).toEqual([true, false]);
  });

  it('is out of the worktree before a pause takes hold', () => {
    const run = atSecond('verifier', { verifier: [asks(), fails()] });
    run.send({ type: 'pause', now: false }).run();
    expect(run.status).toBe('paused');
    expect(run.state.queue.flat().map(({ kind }) => kind)).toEqual(['deliver']);
  });

  it('is never undone beside its running gates, whose result would pass for the earlier proof', () => {
    const run = atSecond('implementer', {
      verifier: [asks()],
      inspector: [{}, { 'blocked.json': { reason: 'Stuck.' } }],
      gates: [{}, { status: 'red' }],
    });
    run.run((step) => step.kind === 'gates').state.steps.reverse();
    expect(run.run().code).toBe('blocked');
    expect(run.resume().run().state.proof.gates).toMatchObject([{ status: 'green' }]);
    expect(run.delivered).toBe('commit of tree-3');
  });
});

describe('over any sequence of verdicts, passes and failures', () => {
  const pick = fc.constantFrom;
  const some = (item, maxLength = 3) => fc.array(item, { maxLength });
  const id = pick('F1', 'F2', 'F3', 'F4');
  const path = pick('src/slug.js', 'src/url.js', 'docs/architecture.md', 'deploy/a.sh');
  const anyFinding = fc
    .record({
      about: pick('change', 'change', 'surroundings'),
      title: pick('One', 'Two', 'Three'),
      category: pick('correctness', 'complexity'),
      paths: some(path, 2),
    })
    .map(finding);
  const anyFix = fc
    .record({
      needs: pick('wording', 'behaviour', 'test'),
      assert: pick('x'),
      paths: path.map((one) => [one]),
      choice: pick(undefined, undefined, choice(PRECEDENT), choice(undefined)),
    })
    .map((more) => ({ fix: fix(more) }));
  const onFindings = fc.record({
    findings: some(
      fc.tuple(anyFinding, fc.oneof(anyFix, anyFix, pick({ drop: 'No.' }))).map(([a, b]) => ({ ...a, ...b })),
    ),
    weighed: some(
      fc
        .tuple(id, fc.oneof(anyFix, pick({ drop: 'No.' }, { repaired: 'Yes.' }, { disagree: 'No.' })))
        .map(([id, b]) => ({ id, ...b })),
    ),
    guidance: pick(
      undefined,
      [1, 2, 3, 4].map((point) => ({ point, met: true })),
    ),
  });
  const trouble = pick(
    died,
    { 'blocked.json': { reason: 'Stuck.' } },
    { ending: { kind: 'no-capacity', message: 'Out.' } },
  );
  const calls = (usual) =>
    fc.array(fc.oneof({ arbitrary: usual, weight: 6 }, { arbitrary: trouble, weight: 1 }), {
      maxLength: 8,
      size: 'max',
    });
  const script = fc.record({
    implementer: calls(pick({}, {}, disputes(1), disputes(2))),
    documenter: calls(pick({}, disputes(1))),
    inspector: calls(
      fc.oneof(
        some(anyFinding).map((all) => finds(...all)),
        pick(finds({ title: 'Half' })),
      ),
    ),
    verifier: calls(fc.oneof(onFindings.map(passes), onFindings.map(passes), onFindings.map(fails))),
    adjudicator: calls(pick('upheld', 'overruled', 'escalated').map(rules)),
    gates: some(pick({}, {}, { status: 'red' }), 6),
  });

  it('every finding ends in exactly one state, and only what passed is delivered', () => {
    const seen = new Set();
    fc.assert(
      fc.property(script, some(pick('resume', 'resume', 'cancel'), 6), (script, answers) => {
        const run = new Simulator(script, {
          config: { blocked_paths: ['deploy/'] },
          pipeline: { passes: { correction: 1, repair: 1 + (answers.length % 2) } },
        });
        run.onChange = (before, after) => {
          const isFinal = (end) => end && (end.kind !== 'abandoned' || end.filed || after.hold?.status === 'cancelled');
          const changed = before.ledger.filter(
            ({ id, end }, at) =>
              after.ledger[at]?.id !== id ||
              (isFinal(end) && JSON.stringify(after.ledger[at].end) !== JSON.stringify(end)),
          );
          if (changed.length > 0) throw new Error(`${changed[0].id} was lost, or ended twice.`);
          if (!after.steps.some(({ kind }) => kind === 'deliver')) return;
          expect(after.ledger.filter(({ end }) => end.filed === false)).toEqual([]);
          expect(after.proof.gates[0].status).toBe('green');
          expect(after.candidate.commit).toBe(`commit of ${after.tree}`);
        };
        for (const answer of [...answers, 'cancel']) {
          if (run.run().status === 'completed') break;
          if (answer === 'resume') run.resume();
          else run.send({ type: 'cancel' }).run();
        }
        expect(run.ends).not.toContain('open');
        const owed = run.state.ledger.filter(({ end }) => end.kind === 'filed' || end.filed).map(({ id }) => id);
        expect([...run.briefs].sort()).toEqual(owed.sort());
        run.ends.forEach((end) => seen.add(end));
      }),
      { seed: 20_261_225, numRuns: 300 },
    );
    // The sequences reach every end, so the property is not empty.
    const grounds = ['closed-path', 'ignored', 'pass-undone', 'passes-used-up', 'rejected-choice', 'surroundings'];
    expect([...seen].sort()).toEqual([
      'abandoned',
      'dropped overruled',
      'dropped refused',
      'dropped verifier',
      ...grounds.map((ground) => `filed ${ground}`),
      'repaired',
    ]);
  });
});
