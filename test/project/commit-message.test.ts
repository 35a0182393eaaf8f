import { commitType, fillMessage, titleFrom } from '../../src/project/commit-message.js';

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
