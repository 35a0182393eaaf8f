import fc from 'fast-check';
import { digestFor, renderDigest } from '../../src/batch/digest.js';
import { whyLeftAlone } from '../../src/batch/left-out.js';
import { overlapWarnings } from '../../src/batch/overlap.js';
import { entryOf, hasEnded, queueDecisions } from '../../src/batch/queue-rules.js';
import { cycleIn, dependantsOf, inOrder, needsOf } from '../../src/project/stories/graph.js';
import { Simulator } from '../story/simulator.js';

const graphOf = (edges) => new Map<string, string[]>(Object.entries(edges));

it('orders stories after their dependencies, and finds cycles and unknown ids', () => {
  const graph = graphOf({ d: ['b', 'c'], b: ['a'], c: ['a', 'x'], a: [], e: [] });
  expect(inOrder(graph)).toEqual(['a', 'b', 'c', 'd', 'e']);
  expect([needsOf(graph, 'b'), dependantsOf(graph, 'b')]).toEqual([['a'], ['d']]);
  expect(cycleIn(graph)).toBeUndefined();
  expect(cycleIn(graphOf({ a: ['b'], b: ['c'], c: ['b'] }))).toEqual(['b', 'c', 'b']);
  const chain = new Map(Array.from({ length: 20_000 }, (_, at) => [`s${at}`, [`s${at + 1}`]]));
  expect(inOrder(chain)[0]).toBe('s19999');
});

it('warns of overlap only between stories of which neither is built on the other', () => {
  const story = (id, modify, depends_on = []) => ({ story: { id }, scope: { modify }, depends_on }) as never;
  const stories = [story('a', ['src/']), story('b', ['src/x.js (why)'], ['a']), story('c', ['docs/'], ['b'])];
  expect(overlapWarnings(stories, new Set(['a', 'b', 'c']))).toEqual([]);
  const more = [...stories, story('d', ['src/x.js'])];
  expect(overlapWarnings(more, new Set(['d']))).toEqual([expect.stringMatching(/^a, b, d overlap: .* src\/x\.js,/)]);
  expect(overlapWarnings(more, new Set(['c']))).toEqual([]);
});

/** Runs in memory, with the line's rulings applied as the worker would. */
class Night {
  runs: Simulator[];
  batch;

  constructor(stories: { needs?: string[]; script?: object }[], slots: number, limits = {}) {
    this.batch = { id: 'b', startedAt: 0, runs: stories.map((_, at) => ({ id: `s${at}`, spentUsd: 0 })), ...limits };
    this.runs = stories.map(({ needs, script }, at) => {
      const run = new Simulator(script, { config: { max_parallel_stories: slots }, story: { depends_on: needs } });
      const fresh = { revision: 0, steps: [], queue: [], queueing: { hasSlot: false }, batch: 'b' };
      Object.assign(run.state, { id: `s${at}`, startedAt: at, ...fresh });
      return run.send({ type: 'start' });
    });
    this.rule();
  }

  get entries() {
    return new Map(this.runs.map(({ state }) => [state.id, entryOf(state)]));
  }

  get codes() {
    return this.runs.map((run) => run.code ?? run.status);
  }

  rule(now = 0) {
    for (let due; (due = queueDecisions(this.entries, new Map([['b', this.batch]]), now)).size > 0;)
      for (const [id, ruling] of due) this.runs[id.slice(1)].send(ruling);
    return this;
  }

  step(run: Simulator) {
    let steps = 0;
    run.run(() => steps++ > 0);
    this.rule();
  }
}

const BLOCKED = { implementer: [{ 'blocked.json': { reason: 'Help.' } }] };

it('never exceeds the slots, starts nothing before its dependencies, and strands nobody', () => {
  const stories = fc.array(fc.record({ needs: fc.array(fc.nat(), { maxLength: 2 }), blocks: fc.boolean() }), {
    minLength: 2,
    maxLength: 6,
  });
  const check = (planned, slots, picks) => {
    const needs = planned.map((story, at) => (at > 0 ? story.needs.map((other) => `s${other % at}`) : []));
    const night = new Night(
      planned.map(({ blocks }, at) => ({ needs: needs[at], script: blocks ? BLOCKED : {} })),
      slots,
    );
    for (let tick = 0; night.runs.some(({ status }) => status !== 'completed'); tick++) {
      const running = night.runs.filter(({ status }) => status === 'running');
      expect(running.length).toBeLessThanOrEqual(slots);
      if (night.codes.includes('slot')) expect(running).toHaveLength(slots);
      for (const { state } of running)
        for (const id of needs[state.startedAt]) expect(night.entries.get(id).completed).toBe(true);
      expect(hasEnded(night.batch, night.entries)).toBe(running.length === 0);

      const pick = picks[tick % picks.length];
      const stopped = night.runs.find(({ status }) => status === 'escalated');
      if (running.length > 0 && !(stopped && pick % 5 === 0)) night.step(running[pick % running.length]);
      else stopped.resume();
      night.rule();
    }
  };
  const picks = fc.array(fc.nat(), { minLength: 1 });
  fc.assert(fc.property(stories, fc.integer({ min: 1, max: 3 }), picks, check), { seed: 1, numRuns: 25 });
});

it('keeps the slot through a pause for capacity, and stops those that wait at the deadline', () => {
  const script = { implementer: [{ ending: { kind: 'no-capacity', message: 'Out.' } }] };
  const night = new Night([{ script }, {}, { needs: ['s1'] }], 1, { until: 9_000_000 });
  night.runs[0].run();
  expect(night.rule().codes).toEqual(['capacity', 'slot', 'dependency']);
  night.rule(9_000_000).runs.forEach((run) => run.run());
  expect(night.rule().codes).toEqual(['batch_until', 'batch_until', 'batch_until']);
});

it("does not take going on past a batch's limit for leave to spend the account's reserve", () => {
  const night = new Night([{ script: BLOCKED }, {}], 1, { until: 9_000_000 });
  night.rule(9_000_000).runs.forEach((run) => run.run());
  expect(night.codes).toEqual(['blocked', 'batch_until']);
  night.runs.forEach((run) => run.resume());
  expect(night.runs.map(({ state }) => state.insist)).toEqual([true, false]);
});

it.each([
  // Whether it is left alone: when named, by --all, by a nightly schedule, by a `run --at` given since it stopped.
  [{ status: 'cancelled', code: 'cancelled' }, [false, true, true, false]],
  [{ status: 'escalated', code: 'blocked' }, [false, false, true, false]],
  [{ status: 'paused', code: 'paused' }, [false, false, true, false]],
  [{ status: 'paused', code: 'capacity', until: 9 }, [false, false, false, false]],
  [{ status: 'escalated', code: 'batch_max_cost' }, [false, false, false, false]],
  [{ status: 'queued', code: 'dependency_stopped' }, [false, false, false, false]],
  [null, [false, false, false, false]],
])('leaves a run with the hold %j to a person where nobody has asked for it', (hold, expected) => {
  const state = { ...new Simulator({}).state, hold, updatedAt: 5 } as never;
  const ways = [{}, { all: true }, { all: true, scheduled: 0 }, { scheduled: 6 }];
  expect(ways.map((way) => whyLeftAlone(state, way) !== undefined)).toEqual(expected);
});

it('takes merged stories off the list to review, and warns of the files that they changed until a refresh', () => {
  const night = new Night([{}, {}, {}], 3);
  const states = night.runs.map((run) => (run.run(), { ...run.state, title: 'A story' }));
  states[2].dependencies = [{ id: 's1', branch: 'story/s1', commit: 'c', merged: false }];
  const reports = new Map(states.map(({ id }) => [id, { changes: [{ path: 'a.js' }], attention: [] }]));
  const digest = digestFor(night.batch, states, reports, new Set(['s1']));
  expect(digest.review.map(({ id, after, overlaps }) => [id, after, overlaps.map((other) => other.id)])).toEqual([
    ['s0', [], ['s1']],
    ['s2', [], ['s0']],
  ]);
  expect(renderDigest(digest)).toMatch(/3 of 3 stories completed, 1 merged;[^]*refresh --all[^]*\nMerged: s1$/);
  states[0].refreshes = [{} as never];
  expect(digestFor(night.batch, states, reports, new Set(['s1'])).review[0].overlaps).toEqual([]);
});

it('calls only one of a thousand queued runs when a slot comes free', () => {
  const [first, second] = new Night([{}, {}], 1).entries.values();
  const entries = new Map(
    Array.from({ length: 1000 }, (_, at) => [`q${at}`, { ...second, id: `q${at}`, startedAt: at }]),
  );
  expect(queueDecisions(new Map([...entries, ['s0', first]]), new Map(), 0).size).toBe(0);
  expect([...queueDecisions(entries, new Map(), 0)]).toEqual([['q0', { type: 'admitted' }]]);
});
