import { historyFiles } from '../../src/reporting/report/committed.js';
import { reportOf } from '../../src/reporting/report/index.js';
import { reviewIn } from '../../src/reporting/review/read.js';
import { linesOf } from '../../src/reporting/review/terminal.js';
import { quickStoryText } from '../../src/run/start/quick.js';
import { entry, eventfulRun, gate, plainRun, turn } from './report/sample.js';

const review = (run) => reviewIn(reportOf(run).json, 'story-001');
const summary = (stage, attempt, text, changed = true) => ({ stage, attempt, text, changed });
const NOTE = 'The index.d.ts half is not tested.';

function withNote(answer?) {
  const run = plainRun();
  // The tester's later turn has left the note out.
  run.state.turns.push({ ...turn('tester', 0, 0), caveats: [{ criterion: 1, text: NOTE }] }, turn('tester', 0, 0));
  run.state.answers = answer && [{ warning: `The tester notes, on criterion 1: ${NOTE}`, ...answer }];
  return run;
}

describe('what was done', () => {
  it('keeps the whole story when the last round had nothing to say', () => {
    const summaries = [
      summary('implementer', 1, 'Slugs drop accents.'),
      summary('documenter', 1, 'The README says so.'),
      summary('implementer', 2, 'Nothing had to change.', false),
      summary('documenter', 2, 'The README says so.', false),
      summary('implementer', 3, 'Ligatures are spelt out.'),
      summary('implementer', 3, 'Ligatures are spelt out. The linter passes.'),
    ];
    const { done, details } = review({ ...plainRun(), summaries });
    expect(done).toEqual([
      { by: 'Implementer', text: 'Slugs drop accents.' },
      { by: 'Documenter', text: 'The README says so.' },
      { by: 'Implementer, attempt 3', text: 'Ligatures are spelt out.' },
      { by: 'Implementer, later', text: 'The linter passes.' },
    ]);
    expect(details[0].items).toEqual(['Implementer, attempt 2: Nothing had to change.']);
  });

  it('says when a stage changed no file, whatever it claims', () => {
    const { done } = review({ ...plainRun(), summaries: [summary('documenter', 1, 'The README says so.', false)] });
    expect(done).toEqual([{ by: 'Documenter, with no file changed', text: 'The README says so.' }]);
  });

  it("keeps an author's lists readable, and not their line breaks", () => {
    const run = { ...plainRun(), summaries: [summary('implementer', 1, 'It is\nplain:\n- one\n- two')] };
    expect(reportOf(run).markdown).toContain('It is plain: • one • two');
    expect(
      linesOf(review(run), 80)
        .map(([line]) => line)
        .join('\n'),
    ).toContain('It is plain:\n    - one\n    - two');
  });

  it('shows the opening of a long summary, and folds the rest', () => {
    const opening = 'It works. '.repeat(20).trim();
    const { done, details } = review({
      ...plainRun(),
      summaries: [summary('implementer', 1, `# Summary\n\n${opening}\n\nMore.`)],
    });
    expect([done[0].text, details[0].items]).toEqual([opening, ['Implementer: More.']]);
  });
});

it('adds each request that reopened the story to what was asked', () => {
  const run = plainRun();
  run.state.messages = [{ via: 'reopen', text: 'Spell out ligatures.', at: 1 }];
  expect(review(run).asked).toEqual(['slug("Café") is "cafe"', 'Then: Spell out ligatures.']);
  run.state.messages.push({ via: 'steer', text: 'Keep it small.', at: 2 });
  expect(review(run).points).toMatchObject([{ message: 'Keep it small.' }]);
});

describe("a stage's caveat", () => {
  it("is a point with the verifier's answer, and its criterion is not plainly proven", () => {
    const { points, criteria, headline } = review(withNote({ answer: 'I compiled it.' }));
    expect(points).toMatchObject([
      { kind: 'caveat', message: expect.stringContaining(NOTE), answer: 'I compiled it.' },
    ]);
    expect(criteria).toMatchObject([{ proof: 'Proven, with a caveat', isProven: false }]);
    expect(headline).toBe('Criteria met: 1 of 1.');
  });

  it('is folded away, and not dropped, once the verifier finds it outdated', () => {
    const { points, criteria, details } = review(withNote({ answer: 'It has a test now.', outdated: true }));
    expect([points, criteria[0].proof]).toEqual([[], 'Proven']);
    expect(details.flatMap(({ items }) => items).join()).toContain(NOTE);
  });

  it('is shown once when a later turn adds to it', () => {
    const run = withNote();
    run.state.turns[3].caveats = [{ criterion: 1, text: `${NOTE} Nor is null.` }];
    expect(review(run).points).toMatchObject([{ message: expect.stringContaining(`${NOTE} Nor is null.`) }]);
  });

  it('goes with its turn when that was undone', () => {
    const run = withNote();
    run.state.turns[2].accepted = false;
    expect(review(run).points).toEqual([]);
  });
});

it('puts the gravest points first, and places findings and survivors at their lines', () => {
  const run = plainRun();
  const finding = (id, severity) => {
    const one = entry(id, 'src/slug.js', { kind: 'dropped', ground: 'verifier', note: 'It is rare.' });
    return { ...one, finding: { ...one.finding, severity, line: 4 } };
  };
  run.state.ledger = [finding('F1', 1), finding('F2', 3)];
  Object.assign(run.state.proof, {
    gates: [gate('census', 'unproven', 'No report.')],
    mutants: { tried: 2, caught: 1, survived: [{ path: 'src/slug.js', line: 9, from: '<', to: '<=' }] },
    warnings: ['src/slug.js:9: no test fails when `<` becomes `<=`'],
  });
  expect(review(run).points).toMatchObject([
    { kind: 'finding', weight: 'grave', path: 'src/slug.js', line: 4, answer: 'It is rare.' },
    { kind: 'gate', weight: 'check' },
    { kind: 'warning', weight: 'check', path: 'src/slug.js', line: 9 },
    { kind: 'finding', weight: 'note' },
  ]);
  expect(reportOf(run).markdown).toContain('See `src/slug.js:4`.');
  run.state.attempt++;
  expect(reportOf(run).markdown).not.toContain('src/slug.js:4');
});

it('adds at most 50 lines to the branch for one criterion, however wordy the agents are', () => {
  const run = withNote({ answer: 'I compiled it.' });
  const wordy = Array.from({ length: 9 }, (_, at) => `Paragraph ${at} ${'says\nmore '.repeat(30)}\n\n- a\n- b`).join(
    '\n\n',
  );
  run.plan.story.story.description = wordy;
  run.summaries = [summary('implementer', 1, wordy), summary('documenter', 1, wordy)];
  run.state.retries = [{ attempt: 1, stage: 'implementer', reason: wordy }];
  run.state.proof.warnings = Array.from({ length: 8 }, (_, at) => `Warning ${at}`);
  const files = [...Object.values(historyFiles(reportOf(run))), quickStoryText('quick-001', 'Drop accents'), '*\n'];
  expect(files.join('').split('\n').length - 1).toBeLessThanOrEqual(50);
});

it("closes the person's issue, and none that an agent names", () => {
  const run = { ...plainRun(), summaries: [summary('implementer', 1, 'Fixes #7. It has `// fixes #8 too`.')] };
  run.plan.story.story.description = 'Closes #412';
  expect(reportOf(run).markdown.match(/(closes|fixes) #\d+/gi)).toEqual(['Closes #412']);
});

it("keeps every line of an agent's text indented on a terminal, and free of escapes", () => {
  const text = 'a\n\nNext step\n\x1b[2Jgit push --force';
  const lines = linesOf(review(eventfulRun(text)), 60).map(([line]) => line);
  expect(lines.filter((line) => line === 'Next step')).toHaveLength(1);
  expect(lines.filter((line) => line.trim() === 'Next step').length).toBeGreaterThan(1);
  expect(lines.join('')).not.toContain('\x1b');
});

it('names a damaged report', () => {
  expect(() => reviewIn('{"format":1}', 'story-001')).toThrow('The report.json of story-001 is damaged');
});
