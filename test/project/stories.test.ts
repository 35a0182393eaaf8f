import fc from 'fast-check';
import { stringify } from 'yaml';
import { decode } from '../../src/platform/files/decode.js';
import { pathEntries } from '../../src/project/stories/path-entry.js';
import { readStory } from '../../src/project/stories/read.js';

const HEAD = 'story:\n  id: s1\n  title: Slugs\n';
const CLEAN = `${HEAD}acceptance_criteria:\n  - It works\n`;
const read = (text: string) => readStory(text, 's1');

function valueOf(text: string) {
  const { value, errors } = read(text);
  expect(errors).toEqual([]);
  return value!;
}

describe('a list of texts', () => {
  it.each([
    'Errors say: try again',
    'Errors say: first: this',
    'It ends with a colon:',
    '`slug` returns: text',
    '{{name}} is filled in',
    '{a: 1} is accepted',
    '[x] marks a done task',
    'It closes #12 too',
    '#12 is closed',
    '"Café" becomes "cafe"',
    "'a' and 'b' differ",
    '"ok" #12 is shown',
    '*.js files are read',
    '&mut self is taken',
    '!important is kept',
    '@mentions and % signs work',
    '> quotes are kept',
    '| is escaped',
    '- is a separator',
    'C:\\new\\table is a path',
    '42',
    '1.10',
    'true',
  ])('keeps %s as one string', (item) => {
    const story = valueOf(`${HEAD}acceptance_criteria:\n  - ${item}\n  - Next\n`);
    expect(story.acceptance_criteria).toEqual([item, 'Next']);
  });

  it('joins a wrapped item, whatever its lines hold', () => {
    const text = `${HEAD}acceptance_criteria:\n  - Errors say:\n    try again, and\n    name: the file\n  # A comment\n  - Next\n`;
    expect(valueOf(text).acceptance_criteria).toEqual(['Errors say: try again, and name: the file', 'Next']);
  });

  it('notes an item that is indented into the one above', () => {
    const { warnings } = read(`${CLEAN}    - Second\n`);
    expect(warnings).toEqual([{ line: 6, message: expect.stringContaining('read as more of that text') }]);
  });
});

describe('a list with other bullets', () => {
  const criteria = (text) => valueOf(`${HEAD}acceptance_criteria:${text}\ntasks: [a]\n`).acceptance_criteria;
  const bullets = [
    ['1.', '2.'],
    ['1)', '10)'],
    ['(1)', '(2)'],
    ['a)', 'b)'],
    ['A.', 'B.'],
    ['i.', 'ii.'],
    ['-', '2.'],
    ['[ ]', '[x]'],
    ...[...'*+•◦–—'].map((one) => [one, one]),
  ];

  it.each(bullets)('reads %s and %s as two items, indented, level with their key or in a block', (first, second) => {
    for (const [head, margin] of [
      ['', '  '],
      ['', ''],
      [' |', '  '],
      [' >-', '  '],
    ]) {
      const text = `${head}\n${margin}${first} It says: one,\n${margin}   wrapped\n\n${margin}${second}\tTwo`;
      expect(criteria(text)).toEqual(['It says: one, wrapped', 'Two']);
    }
  });

  it('leaves a number that is part of an item, and a wrapped text, as they are', () => {
    expect(criteria('\n  - 1. is no slug\n  - 2.5 is')).toEqual(['1. is no slug', '2.5 is']);
    expect(criteria(' One long\n  sentence')).toEqual(['One long sentence']);
    expect(criteria(' >\n  One long\n  sentence')).toEqual(['One long sentence']);
    expect(criteria('\n  [one,\n  two]')).toEqual(['one', 'two']);
  });

  it.each([
    '\n  One\n  Two',
    ' |\n  One\n  Two',
    '\n  -One\n  -Two',
    '\n  "One"\n  "Two"',
    ' 1. One 2. Two',
    '\n  1. One 2. Two',
    ' • One • Two',
    '\n  • One • Two',
    ' 1. One\n  2. Two',
  ])('refuses %j, which would be one item', (text) => {
    expect(read(`${HEAD}acceptance_criteria:${text}\n`).errors).toMatchObject([
      { message: expect.stringContaining('would be read as') },
    ]);
  });
});

it.each([
  ['It trims  # check this', 'It trims', 0],
  ['It trims\t# check this', 'It trims', 0],
  ['It trims  # check this\n    both ends   # and this', 'It trims both ends', 0],
  ["It's the user's  # check this", "It's the user's", 0],
  ['Closes #12', 'Closes #12', 0],
  ['Closes  #12  # soon', 'Closes  #12', 0],
  ['It keeps `a  # b` and "c  # d"', 'It keeps `a  # b` and "c  # d"', 0],
  ['A # starts a heading', 'A # starts a heading', 1],
])('reads the criterion %j as %j, with %i warnings', (written, meant, warnings) => {
  const reading = read(`${HEAD}acceptance_criteria:\n  - ${written}\n`);
  expect([reading.value!.acceptance_criteria, reading.warnings.length]).toEqual([[meant], warnings]);
});

describe('a path with more on its line', () => {
  const entries = (item) =>
    pathEntries(valueOf(`${CLEAN}scope:\n  do_not_modify:\n    - ${item}\n`).scope!.do_not_modify![0]!);

  it.each([' - ', ' -- ', ' – ', '—', ': ', ' // ', ' -> ', ', '])('has its reason after %j', (joint) => {
    for (const path of ['src/url.js', '`src/url.js`', '"src/url.js"'])
      expect(entries(`${path}${joint}it is used by api.js`)).toEqual([
        { path: 'src/url.js', reason: 'it is used by api.js' },
      ]);
  });

  it.each([
    ['`src/url.js`', ['src/url.js']],
    ['“src/url.js”', ['src/url.js']],
    ['`src/url.js` since others parse it', ['src/url.js']],
    ['vendor - not ours', ['vendor']],
    ['a, b', ['a', 'b']],
    ['a.js,b.js; c/', ['a.js', 'b.js', 'c/']],
    ['`a.js`, `b c.js` and d/ (frozen)', ['a.js', 'b c.js', 'd/']],
    ['a.js (one), b.js (two)', ['a.js', 'b.js']],
    ['a.js (one) and b.js (two)', ['a.js', 'b.js']],
    ['a.js - one, b/ - two; `c.js`: three', ['a.js', 'b/', 'c.js']],
    ['a.js - used by b.js, c.js and d.js', ['a.js']],
    ['`a.js` `b.js`', ['a.js', 'b.js']],
    ['`a.js` / `b.js` + `c.js`', ['a.js', 'b.js', 'c.js']],
    ['a.js, b.js or c.js', ['a.js', 'b.js', 'c.js']],
    ['`a.js`, `b.js`, or `c.js`', ['a.js', 'b.js', 'c.js']],
    ['a.js, b.js since others parse it', ['a.js', 'b.js since others parse it']],
    ['docs/This or that.md', ['docs/This or that.md']],
    ['src/*.{js,ts}, lib/{a,b}', ['src/*.{js,ts}', 'lib/{a,b}']],
    ['app/(auth)/[id]/page.tsx', ['app/(auth)/[id]/page.tsx']],
    ['docs/Terms and Conditions.pdf', ['docs/Terms and Conditions.pdf']],
    ['docs/Notes - old.md', ['docs/Notes - old.md']],
    ['docs/My notes.md - they are signed', ['docs/My notes.md']],
    ['My.App Tests/ (generated)', ['My.App Tests/']],
  ])('%s', (item, paths) => expect(entries(item).map(({ path }) => path)).toEqual(paths));

  it('gives a shared reason to each', () => {
    expect(entries('a.js, b.js (frozen)').map(({ reason }) => reason)).toEqual(['frozen', 'frozen']);
  });
});

describe('a waiver', () => {
  it.each(['none', 'None.', 'N/A', 'off', 'false', '"-"', '0', 'not needed', 'none required', 'TBD'])(
    'is not given by %s',
    (word) => {
      expect(read(`${CLEAN}no_failing_test: ${word}\n`).errors).toMatchObject([
        { message: expect.stringContaining('reason in words') },
      ]);
    },
  );

  it.each(['N.A.', 'no reason', 'none given', 'None at all', 'no exceptions', 'not a waiver', 'required', 'undefined'])(
    'is not given by a denial in other words: %s',
    (words) => expect(read(`${CLEAN}no_failing_test: ${words}\n`).errors).toHaveLength(1),
  );

  it('is given by a reason, and by the name of a test', () => {
    const story = valueOf(`${CLEAN}no_failing_test: No test can see a log line\nremoves_tests: none is left\n`);
    expect(story).toMatchObject({ no_failing_test: 'No test can see a log line', removes_tests: ['none is left'] });
    expect(read(`${CLEAN}removes_tests: none\n`).errors).toMatchObject([
      { message: expect.stringContaining('keep every test') },
    ]);
  });
});

describe('proper YAML', () => {
  it.each([
    ['a document marker', `---\n${CLEAN}`],
    ['a list level with its key', `${HEAD}acceptance_criteria:\n- It works\n`],
    ['flow collections', 'story: {id: s1, title: Slugs}\nacceptance_criteria: [It works]\n'],
    ['quotes and escapes', `${HEAD}acceptance_criteria:\n  - "It\\x20works" # why\n`],
    ['a folded block', `${HEAD}acceptance_criteria:\n  - >-\n    It\n    works\n`],
    ['one text for a list', `${HEAD}acceptance_criteria: It works\n`],
    ['JSON', JSON.stringify({ story: { id: 's1', title: 'Slugs' }, acceptance_criteria: ['It works'] })],
  ])('reads %s', (_form, text) => {
    expect(valueOf(text)).toEqual({ story: { id: 's1', title: 'Slugs' }, acceptance_criteria: ['It works'] });
  });

  it('follows anchors', () => {
    expect(valueOf(`${HEAD}acceptance_criteria: &all\n  - It works\ntasks: *all\n`).tasks).toEqual(['It works']);
  });

  it('keeps the lines of a block', () => {
    const text = `${HEAD}  description: |\n    One: two\n\n      # three\nacceptance_criteria: [a]\n`;
    expect(valueOf(text).story.description).toBe('One: two\n\n  # three\n');
  });

  it('reads back whatever a YAML library writes', () => {
    const pieces = [
      'word',
      'a long run of words',
      ': ',
      ' #',
      '- ',
      '"',
      "'",
      '`',
      '{',
      ']',
      '*a',
      '&a',
      '\n',
      ' ',
      '\\',
      '|',
      'é',
      'tasks:',
    ];
    const text = fc
      .array(fc.constantFrom(...pieces), { maxLength: 25 })
      .map((parts) => parts.join('').trim())
      .filter(Boolean);
    const property = fc.property(text, fc.array(text, { minLength: 1, maxLength: 3 }), (title, acceptance_criteria) => {
      const story = { story: { id: 's1', title }, acceptance_criteria };
      expect(valueOf(stringify(story))).toEqual(story);
    });
    fc.assert(property, { seed: 1, numRuns: 400 });
  });
});

describe("level-five's shapes", () => {
  it('takes a plan that is one text, and file entries with no stage', () => {
    expect(valueOf(`${CLEAN}technical_plan: |\n  First: this\n`).technical_plan).toBe('First: this\n');
    const plan =
      'technical_plan:\n  likely_file_changes:\n    - file: a.js\n      reason: It says: no\n        and more\n';
    expect(valueOf(CLEAN + plan).technical_plan).toEqual({
      likely_file_changes: [{ file: 'a.js', reason: 'It says: no and more' }],
    });
  });

  it('takes the later fields, and notes the one with no effect', () => {
    const later =
      'gaps_left:\n  - Digits (later)\nbrief_key: abc\nmandate:\n  source:\n    kind: person\n  conferred_at: 2026-01-01T10:00:00Z\n';
    const { value, errors, warnings } = read(CLEAN + later);
    expect(errors).toEqual([]);
    expect(value).toMatchObject({ gaps_left: ['Digits (later)'], brief_key: 'abc' });
    expect(warnings).toEqual([{ line: 9, message: expect.stringContaining('mandate has no effect') }]);
  });

  it.each([
    ['src/url.js (others parse it: all of it)', 'others parse it: all of it'],
    ['src/url.js  # frozen', 'frozen'],
    ['src/url.js', undefined],
  ])('splits the scope entry %s', (entry, reason) => {
    const { scope } = valueOf(`${CLEAN}scope:\n  do_not_modify:\n    - ${entry}\n`);
    expect(pathEntries(scope!.do_not_modify![0]!)).toEqual([{ path: 'src/url.js', reason }]);
  });
});

describe('encodings', () => {
  const text = `${CLEAN}  - Café\n\n`;
  const utf16 = Buffer.from(`\ufeff${text}`, 'utf16le');
  it.each([
    ['CRLF', Buffer.from(text.replaceAll('\n', '\r\n'))],
    ['CR', Buffer.from(text.replaceAll('\n', '\r'))],
    ['a BOM', Buffer.from(`\ufeff${text}`)],
    ['UTF-16', utf16],
    ['big-endian UTF-16', Buffer.from(utf16).swap16()],
  ])('reads %s as a clean file', (_form, bytes) => expect(decode(bytes)).toBe(text));

  it('names the line of text in another encoding', () => {
    expect(decode(Buffer.from(text, 'latin1'))).toEqual({ line: 6, message: expect.stringContaining('UTF-8') });
  });
});

it('notes what looks like a comment after a title, and keeps it', () => {
  expect(read(CLEAN.replace('Slugs', 'Slugs # checked'))).toMatchObject({
    value: { story: { title: 'Slugs # checked' } },
    warnings: [{ line: 3 }],
  });
});

it('keeps a numeric id as it is written', () => {
  expect(readStory(CLEAN.replace('s1', '007'), '007')).toMatchObject({ errors: [], value: { story: { id: '007' } } });
});

describe('refusals name the line and the cause', () => {
  it.each([
    ['a tab', `${CLEAN}tasks:\n\t- One\n`, 7, 'tab'],
    ['a duplicate key', `${CLEAN}acceptance_criteria:\n  - Other\n`, 6, 'also on line 4'],
    ['a misspelt required key', `${HEAD}acceptance_critera:\n  - a\n`, 4, 'Did you mean "acceptance_criteria"?'],
    ['a misspelt inner key', `${CLEAN}scope:\n  do_not_modfy: [a]\n`, 7, 'Did you mean "do_not_modify"?'],
    ['a key at the wrong level', `${HEAD}  tasks: [a]\nacceptance_criteria: [a]\n`, 4, 'top level'],
    ['an id that differs from the name', CLEAN.replace('s1', 's2'), 2, "differs from the file's name"],
    ['an id that is unsafe as a path', CLEAN.replace('s1', '../s1'), 2, 'letters, digits'],
    ['an id that is unsafe as a branch', CLEAN.replace('s1', 's1.lock'), 2, 'letters, digits'],
    ['a missing title', CLEAN.replace('  title: Slugs\n', ''), 1, 'story.title is missing'],
    ['no criteria', `${HEAD}acceptance_criteria:\n`, 4, 'at least 1'],
    ['an empty criterion', `${CLEAN}  -\n`, 6, 'expected text'],
    ['an item with no dash', `${CLEAN}  Second\n`, 6, 'list item'],
    ['a key with no space', `${CLEAN}pipeline:story\n`, 6, 'a colon and a space'],
    ['text for a mapping', `${CLEAN}scope: src\n`, 6, 'expected keys with values'],
    ['a path outside the project', `${CLEAN}scope:\n  modify:\n    - ../x\n`, 8, 'outside the project'],
    ['a waiver with no reason', `${CLEAN}no_failing_test: true\n`, 6, 'reason in words'],
    ['a special space', CLEAN.replace('title: ', 'title:\u00a0'), 3, 'special space'],
    ['a code fence', `\`\`\`yaml\n${CLEAN}\`\`\`\n`, 1, 'code fence'],
    ['a merge conflict', `${CLEAN}<<<<<<< HEAD\n`, 6, 'merge conflict'],
    ['a second document', `${CLEAN}---\n${CLEAN}`, 6, 'second document'],
  ])('%s', (_case, text, line, cause) => {
    expect(read(text).errors).toEqual([{ line, message: expect.stringContaining(cause) }]);
  });

  it.each([
    ['criteria', `${CLEAN}${'  - x\n'.repeat(200)}`, 'a list of at most 200'],
    ['values', `${CLEAN}tasks: [${'x,'.repeat(50_000)}]\n`, 'The file has more than 50000 values'],
  ])('names the limit on %s', (_what, text, limit) => {
    expect(read(text).errors).toMatchObject([{ message: expect.stringContaining(limit) }]);
  });

  it('refuses an alias bomb without expanding it', () => {
    const level = (at: number) => `  - &a${at + 1} [${Array(10).fill(`*a${at}`).join(', ')}]\n`;
    const bomb = `${CLEAN}tasks:\n  - &a0 [x]\n${Array.from({ length: 30 }, (_, at) => level(at)).join('')}`;
    expect(read(bomb).errors).toEqual([{ line: expect.any(Number), message: expect.stringContaining('aliases') }]);
  });

  it('answers any damaged file with a value or an error, and never throws', () => {
    const edit = fc.tuple(
      fc.nat(CLEAN.length),
      fc.nat(4),
      fc.constantFrom(...'\n\t :-#"\'[]{}&*!|>?', '\n  ', '<<: ', ''),
    );
    const property = fc.property(fc.array(edit, { maxLength: 5 }), (edits) => {
      const text = edits.reduce((old, [at, cut, put]) => old.slice(0, at) + put + old.slice(at + cut), CLEAN);
      const { value, errors } = read(text);
      expect(value !== undefined || errors.length > 0).toBe(true);
    });
    fc.assert(property, { seed: 1, numRuns: 600 });
  });
});
