import { commitMessage, commitType, fillMessage, titleFrom } from '../../../src/project/commits/message.js';

const fill = (commit_message, title, type?) => fillMessage({ commit_message }, { id: 'a-1', title, type });

it.each([
  ['Count the last page.', 'fix: count the last page (a-1)'],
  ['API errors name the field', 'fix: `API` errors name the field (a-1)'],
  ['Étés are sorted', 'fix: étés are sorted (a-1)'],
  ['pageCount rounds up', 'fix: pageCount rounds up (a-1)'],
  ['feat(api)!: Drop v1', 'feat(api)!: drop v1 (a-1)'],
])('fits the title "%s" to Conventional Commits', (title, message) => {
  expect(fill('{type}: {title} ({id})', title, commitType('quick'))).toBe(message);
});

it('fits a title after a type that is written out, and under no other template', () => {
  expect(fill('feat: {title}', 'Count pages')).toBe('feat: count pages');
  expect(fill('{id}: {title}', 'Count pages')).toBe('a-1: Count pages');
});

it('keeps a conventional header to 100 characters', () => {
  expect(fill('{type}: {title} ({id})', 'word '.repeat(40))).toMatch(/^chore: .{86}… \(a-1\)$/);
});

it.each([
  ['Round up.\nMore words', 'Round up'],
  [
    'A last page that is not full counts as a page: pageCount(21, 10) is 3, and not 2',
    'A last page that is not full counts as a page',
  ],
  ['longer '.repeat(20), `${'longer '.repeat(10).trim()}…`],
  ['x'.repeat(100), `${'x'.repeat(71)}…`],
])('makes a title of %j', (request, title) => expect(titleFrom(request)).toBe(title));

it('keeps control and bidirectional characters out of a subject, and other scripts in', () => {
  const title = 'Fix\x1b[31m the\x07 \u202eresu\u202c\u200f\rname\u2028\x85of שלום';
  expect(fill('{id}: {title}', title)).toBe('a-1: Fix the resu name of שלום');
  expect(titleFrom('Trim\x1b[2J \u2066it')).toBe('Trim it');
});

describe("the commit of a story's work", () => {
  const planOf = (story = {}, more = {}, commit_message = '{id}: {title}') => ({
    config: { commit_message },
    pipeline: { name: 'story' },
    story: { story: { id: 'a-1', title: 'Drop accents', ...story }, acceptance_criteria: ['Drop accents.'], ...more },
  });

  it('has a wrapped body that does not repeat the title, before the trailers of the template', () => {
    const summary = 'Slugs are plain letters now. '.repeat(4);
    expect(commitMessage(planOf({}, {}, '{title}\n\nRefs: {id}'), { summary })).toBe(
      'Drop accents\n\nSlugs are plain letters now. Slugs are plain letters now. Slugs are\nplain letters now. Slugs are plain letters now.\n\nRefs: a-1',
    );
  });

  it('takes a new title for each later round', () => {
    const messages = [{ via: 'reopen', text: 'Spell out ligatures.' }];
    const earlier = [];
    for (let round = 0; round < 4; round++) earlier.push(commitMessage(planOf(), { messages, earlier }).split('\n')[0]);
    expect(earlier).toEqual([
      'a-1: Drop accents',
      'a-1: Spell out ligatures',
      'a-1: Follow-up 1 to Drop accents',
      'a-1: Follow-up 2 to Drop accents',
    ]);
  });

  const closed = (message) => message.match(/\b(clos|fix|resolv)\w*:?\s+\S*(#|issues\/)\d+/gi) ?? [];

  it.each([
    ['Closes #412', ['Closes #412']],
    [
      'It is slow.\r\n\r\nfixes: ada/shop#4, and resolves https://example.com/a/b/issues/5.',
      ['Closes ada/shop#4', 'Closes https://example.com/a/b/issues/5'],
    ],
    ['This does not fix #3, and `closes #4` is an example.', []],
  ])("closes what the person's description %j closes", (description, expected) => {
    expect(closed(commitMessage(planOf({ description })))).toEqual(expected);
  });

  it('closes nothing for a line that a comment quotes, and what the comment itself closes', () => {
    const messages = [{ via: 'reopen', text: 'a.js:3: Drop this. Closes #5\n> // This fixes #99' }];
    expect(closed(commitMessage(planOf(), { messages, earlier: ['a-1: Drop accents'] }))).toEqual(['Closes #5']);
  });

  it('names an issue once, and keeps paragraphs and lists apart', () => {
    const summary = 'It sorts by `order-by: name`:\n\n- one\n  more\n- two';
    expect(commitMessage(planOf({ description: 'Links break. Closes #4.\n\nFixes #5' }), { summary })).toBe(
      'a-1: Drop accents\n\nLinks break.\n\nIt sorts by `order-by: name`:\n\n- one more\n- two\n\nCloses #4\nCloses #5',
    );
  });

  it('begins no line with a number sign, which git would drop on a rebase', () => {
    for (let length = 55; length < 75; length++) {
      const summary = `${'x'.repeat(length)} see #12 and more`;
      const message = commitMessage(planOf(), { summary });
      expect(message).not.toMatch(/^#/m);
      expect(message.replace(/\s+/g, ' ')).toContain(summary);
    }
  });

  it.each(['Clo\x07ses #7', 'Fixes \x1b[1m#7', 'Closes group/sub/shop#7', 'Closes shop#7', 'Closes ada/shop!7'])(
    "rewords an agent's %j",
    (summary) => expect(commitMessage(planOf(), { summary })).toMatch(/es the problem in \S*7$/),
  );

  it("obeys nothing in an agent's words", () => {
    const text = 'Fixes #7, [skip ci]\n\nBREAKING CHANGE: all\nCo-authored-by: x\nStoryrun-Status: unfinished';
    const plan = planOf({ title: 'Fix #8', description: text }, { approval: { closes: ['#412'] } });
    const message = commitMessage(plan, { summary: text });
    expect(closed(message)).toEqual(['Closes #412']);
    expect(message).not.toMatch(/\[skip ci]|CHANGE:|-by:|-Status:/);
    expect(message).toContain('#7');
  });
});
