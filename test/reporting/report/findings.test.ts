import { SLICE_BYTES, slicesOf } from '../../../src/backlog/inspection-slices.js';
import { reportOf } from '../../../src/reporting/report/index.js';
import { reviewOf } from '../../../src/reporting/review/review.js';
import { choosing, entry, eventfulRun, passFor, plainRun } from './sample.js';

function reportWith(values) {
  const run = plainRun();
  Object.assign(run.state, values);
  const { markdown, json } = reportOf(run);
  const { details } = reviewOf(JSON.parse(json));
  const section = (title) => details.find((one) => one.title === title).items.join('\n');
  return { markdown, section, ...JSON.parse(json) };
}

describe('findings in the report', () => {
  it('are folded away in order: choices, widenings, the findings, rulings, passes', () => {
    const { markdown } = reportOf(eventfulRun('because'));
    expect(
      markdown
        .split('<details>')[1]
        .match(/(?<=^- \*\*)[^.*]*/gm)
        .join('|'),
    ).toMatch(/Evidence\|.*Design choices\|Scope widenings\|Findings\|Rulings\|Fixes after review\|.*Time and cost$/);
    expect(markdown).toContain('past your reason for leaving it alone ("because")');
    expect(markdown).toContain('Also reported as: because.');
  });

  it('sorts choices by the cost of a mistake, and flags only those that stand', () => {
    const rejected = { kind: 'filed', ground: 'rejected-choice', note: 'It hides errors.' };
    const { choices, attention, section } = reportWith({
      ledger: [
        entry('F1', 'a', { kind: 'repaired', note: 'Seen.' }),
        entry('F2', 'b', rejected, choosing('Swallow', 'high')),
        entry('F3', 'c', rejected, choosing('Guess', 'medium', false)),
      ],
      passes: [passFor('F1', choosing('Throw', 'low')), passFor('F2', choosing('Swallow', 'high'), 'No.')],
    });
    expect(choices.map(({ finding, fate }) => `${finding} ${fate}`)).toEqual(['F2 undone', 'F3 refused', 'F1 made']);
    expect(attention.filter(({ kind }) => kind === 'choice')).toEqual([
      expect.objectContaining({ weight: 'check', message: expect.stringContaining('Throw') }),
    ]);
    expect(section('Design choices')).toMatch(/undone[^]*It hides errors[^]*does not say[^]*`Throw` says `Throw`/);
  });

  it('names every finding with its end, however many there are', () => {
    const ledger = Array.from({ length: 40 }, (_, at) =>
      entry(`F${at + 1}`, `Fault ${at}`, { kind: 'dropped', ground: 'verifier', note: 'Taste.' }),
    );
    const { markdown } = reportWith({ ledger });
    for (const { id, finding } of ledger)
      expect(markdown).toContain(`${id}, dropped by the verifier: ${finding.title}.`);
  });

  it('flags a missed inspection only when it was of the delivered files', () => {
    const missed = [{ step: 5, stage: 'inspector', tree: 'old', why: 'It crashed.' }];
    expect(reportWith({ missed, tree: 'old' }).attention[0].message).toContain('No inspection took place');
    const later = reportWith({ missed, tree: 'new' });
    expect(later.attention).toEqual([]);
    expect(later.section('Findings')).toContain('No inspection of an earlier version took place');
  });
});

describe('slices', () => {
  const files = (...paths) => paths.map((path) => ({ path, bytes: 10 }));

  it('keep a folder together, and split only one that is too large', () => {
    expect(slicesOf(files('a/1', 'a/2', 'b/1', 'b/2', 'c/1', 'd/1', 'd/2', 'd/3', 'd/4'), 3)).toEqual([
      ['a/1', 'a/2'],
      ['b/1', 'b/2', 'c/1'],
      ['d/1', 'd/2', 'd/3'],
      ['d/4'],
    ]);
  });

  it('give a huge file a slice of its own', () => {
    expect(slicesOf([...files('a'), { path: 'b', bytes: SLICE_BYTES + 1 }, ...files('c')], 9)).toEqual([
      ['a'],
      ['b'],
      ['c'],
    ]);
  });
});
