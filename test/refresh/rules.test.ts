import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { bodyOf, titleOf } from '../../src/forge/pull-text.js';
import { stageSchema } from '../../src/project/pipelines/schema.js';
import { markersIn } from '../../src/refresh/markers.js';
import { wavesOf, withDependants } from '../../src/refresh/waves.js';
import { JUDGES, WRITERS, play } from '../story/simulator.js';

const ROLES = parse(readFileSync(new URL('../../pipelines/roles/refresh.yaml', import.meta.url), 'utf8'));
const atMove = ({ kind }) => kind === 'move';

function refreshing(script = {}, settings = {}) {
  const run = play({}, settings);
  run.plan.pipeline.stages.push(stageSchema.parse(ROLES.stages[0]));
  Object.assign(run, { script, turns: [], delivered: undefined });
  return run.send({ type: 'refresh', plan: 'p', baseRef: 'main' });
}
const answer = (run, outcome) => run.send({ ...outcome, step: run.state.steps[0].id, activeMs: 0 }).run(atMove);
function moved(run, paths: string[] = []) {
  const conflicts = paths.map((path) => ({ path, story: 'changed', base: 'changed' }));
  const move = { from: 'base', to: 'new', tip: 'tip', ref: 'r', tree: 'moved', carried: paths, conflicts, folded: '' };
  return answer(run, { type: 'moved', move, parent: 'new', unresolved: paths, edited: [], testedTree: null });
}

describe('a refresh', () => {
  it('pays nobody for a clean move with green gates', () => {
    const run = moved(refreshing());
    expect([run.status, run.turns, run.delivered, run.state.base]).toEqual(['completed', [], 'commit of moved', 'new']);
    expect(run.state.refreshes).toMatchObject([{ from: 'base', to: 'new', judged: false }]);
  });

  it('has conflicts resolved, and the result judged', () => {
    const run = moved(refreshing(), ['src/slug.js']);
    expect([run.status, run.turns]).toEqual(['completed', ['resolver', 'verifier']]);
  });

  it('sends a red gate the usual way, on which the resolver has no turn', () => {
    const run = moved(refreshing({ gates: [{ status: 'red' }] }));
    expect([run.status, run.turns]).toEqual(['completed', ['verifier', ...WRITERS, ...JUDGES]]);
  });

  it('waits for a red base to be fixed, and moves again', () => {
    const run = moved(refreshing({ baseline: [{ status: 'red' }] }), ['src/slug.js']);
    expect([run.code, run.turns]).toEqual(['red_baseline', []]);
    expect(run.resume().run(atMove).state.steps).toMatchObject([{ kind: 'move' }]);
    expect([moved(run).status, run.turns]).toEqual(['completed', []]);
  });

  it('leaves a blocked path to the person, whose resolution is judged', () => {
    const script = { prepare: [{ edited: ['deploy/a'], tree: 'by hand' }] };
    const run = moved(refreshing(script, { config: { blocked_paths: ['deploy/'] } }), ['deploy/a']);
    expect([run.code, run.turns]).toEqual(['conflict', []]);
    answer(run.resume().run(atMove), { type: 'not-moved' });
    expect([run.delivered, run.turns]).toEqual(['commit of by hand', ['verifier']]);
  });

  it('does not ask the resolver again for what a person has resolved', () => {
    const script = { resolver: [{ 'blocked.json': { reason: 'No.' } }], prepare: [{ edited: ['src/slug.js'] }] };
    const run = moved(refreshing(script), ['src/slug.js']);
    answer(run.resume().run(atMove), { type: 'not-moved' });
    expect([run.status, run.turns]).toEqual(['completed', ['resolver', 'verifier']]);
  });

  it('can be given up once it has stopped', () => {
    const run = refreshing({ resolver: [{ 'blocked.json': { reason: 'No.' } }] });
    const { before } = run.state.refresh;
    expect(run.send({ type: 'abort-refresh' }).state.steps[0].back).toBeUndefined();
    expect(moved(run, ['src/slug.js']).state.base).toBe('new');
    answer(run.send({ type: 'abort-refresh' }), { type: 'moved-back', why: '' });
    expect(run.state).toMatchObject({ ...before, completed: true, hold: null });
    expect(run.state.refresh).toBeUndefined();
  });
});

it('knows conflict markers from the text that a side had', () => {
  const text = 'Title\n=======\n<<<<<<< base\r\na\n||||||| 1\n>>>>>>> story\n<<<< no';
  expect(markersIn(text, [])).toEqual([2, 3, 5, 6]);
  expect(markersIn(text, ['Title\n=======\n'])).toEqual([3, 5, 6]);
});

it('orders a stack', () => {
  const needs = new Map(Object.entries({ c: ['b'], b: ['a'], a: [], d: [], e: ['a', 'd'] }));
  expect(wavesOf(withDependants(['a'], needs), needs)).toEqual([['a'], ['b', 'e'], ['c']]);
  expect(wavesOf(['c', 'a', 'd'], needs)).toEqual([['a', 'd'], ['c']]);
});

describe("a pull request's text", () => {
  const text = (report: string) => ({ id: 'story-001', report, laterCommits: 0, includes: [] });

  it('keeps what a person wrote around the report', () => {
    const body = bodyOf(text('New'), `Closes #4\n\n${bodyOf(text('Old'))}\nThanks`);
    expect(body).toBe(`Closes #4\n\n${bodyOf(text('New'))}\nThanks`);
    expect(bodyOf(text('New'), 'By hand')).toBe(`By hand\n\n${bodyOf(text('New'))}`);
  });

  it("stays within GitHub's limits", () => {
    const long = text('A line of the report\n'.repeat(5000));
    const body = bodyOf(long, 'x'.repeat(2000));
    expect(body.length).toBeLessThanOrEqual(65_536);
    expect(body.length).toBeGreaterThan(65_000);
    expect(body).toContain('cut short');
    expect(bodyOf(long, body)).toBe(body);
    expect(titleOf(`${'t'.repeat(300)}\nmore`)).toHaveLength(255);
  });
});
