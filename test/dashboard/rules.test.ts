import { execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { noteOf } from '../../src/dashboard/comments.js';
import { diffBetween } from '../../src/dashboard/diff.js';
import { MOST_BYTES_OF_A_FILE, MOST_LINES_OF_A_FILE, MOST_LOG_ITEMS } from '../../src/dashboard/limits.js';
import { Logs } from '../../src/dashboard/logs.js';
import { markdownOf } from '../../src/dashboard/markdown.js';
import { accountRow } from '../../src/dashboard/overview.js';
import { readWithin } from '../../src/platform/files/files.js';
import { Git } from '../../src/platform/git/command.js';
import { Mask } from '../../src/platform/secrets/mask.js';
import { wrap } from '../../src/platform/terminal/layout.js';
import { scaleOf, timelineOf } from '../../src/run/view/timeline.js';

const folder = mkdtempSync(join(tmpdir(), 'dashboard-'));
afterAll(() => rmSync(folder, { recursive: true }));

const logged = (...lines) =>
  lines.map(([second, event, more], key) => ({
    key: `${key}`,
    time: new Date(second * 1000).toISOString(),
    event,
    message: '',
    ...more,
  }));

describe('the timeline', () => {
  const state = { kind: 'story', steps: [{ id: 5 }], turns: [{ step: 3, costUsd: 0.5 }] };
  const entries = logged(
    [0, 'prepare-started', { step: 1 }],
    [2, 'gates-started', { step: 2 }],
    [2, 'turn-started', { step: 3, stage: 'inspector' }],
    [3, 'note', { step: 2 }],
    [4, 'turn-ended', { step: 3, tone: 'good', message: 'The inspector reports 0 findings (2 s, $0.50)' }],
    [9, 'gated', { step: 2, tone: 'good', message: 'The census gate is green' }],
    [9, 'gated', { step: 2, tone: 'bad', message: 'The suite gate is red' }],
    [9, 'retry', { message: 'Retry 1 of 2' }],
    [9, 'paused', { tone: 'warn', message: 'Paused until 1970-01-01T10:00:00.000Z: No capacity: wait' }],
    [36_000, 'turn-started', { step: 5, stage: 'implementer' }],
  );
  const chapters = timelineOf(state, entries);

  it('has steps side by side, pauses, attempts and the step that still runs', () => {
    expect(chapters).toMatchObject([
      {
        title: 'Attempt 1',
        spans: [
          { label: 'setup', start: 0, end: 2000 },
          { label: 'gates', start: 2000, end: 9000, tone: 'bad', note: 'The suite gate is red' },
          { label: 'inspector', start: 2000, end: 4000, note: 'reports 0 findings', costUsd: 0.5 },
          { kind: 'hold', end: 36_000_000, note: 'No capacity: wait' },
        ],
      },
      { title: 'Attempt 2', reason: 'Retry 1 of 2', spans: [{ label: 'implementer', end: null }] },
    ]);
  });

  it('has no row for a turn that was held back, during the pause or after it', () => {
    const turn = { step: 3, stage: 'implementer' };
    const held = [
      [0, 'turn-started', turn],
      [1, 'paused'],
    ];
    const rows = (steps, ...more) =>
      timelineOf({ ...state, steps }, logged(...held, ...more))[0].spans.map(({ label, start }) => `${label} ${start}`);
    expect(rows([])).toEqual(['paused 1000']);
    expect(rows([{ id: 3 }], [9, 'turn-started', turn])).toEqual(['paused 1000', 'implementer 9000']);
    expect(rows([], [9, 'turn-started', turn], [12, 'turn-ended', turn])).toEqual(['paused 1000', 'implementer 9000']);
  });

  it("keeps the work in proportion beside a night's pause", () => {
    const place = scaleOf(
      chapters.flatMap(({ spans }) => spans),
      36_001_000,
    );
    expect([0, 2, 9, 36_000, 36_001].map((second) => Math.round(place(second * 1000) * 12))).toEqual([0, 2, 9, 11, 12]);
  });
});

it('numbers the lines of a diff, whatever its files are named and hold', async () => {
  const root = mkdtempSync(join(folder, 'repo-'));
  const git = (...args) => execFileSync('git', args, { cwd: root, encoding: 'utf8' }).trim();
  const tree = (files) => {
    for (const [name, text] of Object.entries(files)) writeFileSync(join(root, name), text);
    git('add', '--all');
    return git('write-tree');
  };
  git('init', '--quiet');
  const from = tree({ '*': 'one\n-- two\nthree\n', 'a old': 'moved\n', run: 'true\n' });
  chmodSync(join(root, 'run'), 0o755);
  renameSync(join(root, 'a old'), join(root, 'b "né"\t'));
  const to = tree({
    '*': 'one\n++ two\nthree',
    binary: '\0',
    long: 'x\n'.repeat(MOST_LINES_OF_A_FILE + 1),
    minified: 'x'.repeat(MOST_BYTES_OF_A_FILE),
    wide: `${'x'.repeat(5000)}end\n`,
    z: 'z\x1b]hidden\x07\u202e\r\n',
  });

  const { files } = await diffBetween({ git: Git.at(root), from, to }, new Mask([]));
  expect(files).toMatchObject([
    { path: '*', kind: 'modified', added: 2, removed: 2 },
    { path: 'b "né"\t', oldPath: 'a old', kind: 'renamed', lines: [] },
    { path: 'binary', kind: 'added', omitted: 'binary' },
    { path: 'long', added: MOST_LINES_OF_A_FILE + 1, omitted: 'large', lines: [] },
    { path: 'minified', omitted: 'large', lines: [] },
    { path: 'run', mode: 'It was a plain file (100644), and is now executable (100755).', lines: [] },
    { path: 'wide', mode: null, lines: [{ kind: 'hunk' }, { text: `${'x'.repeat(5000)}end` }] },
    { path: 'z', lines: [{ kind: 'hunk' }, { kind: 'added', new: 1, text: 'z\\u001b]hidden\\u0007\\u202e' }] },
  ]);
  expect((await diffBetween({ git: Git.at(root), from, to }, new Mask([]), 'packages/a')).files[0].path).toBe(
    '../../*',
  );
  expect(files[0].lines.slice(1)).toEqual([
    { kind: 'same', old: 1, new: 1, text: 'one' },
    { kind: 'removed', old: 2, text: '-- two' },
    { kind: 'removed', old: 3, text: 'three' },
    { kind: 'added', new: 2, text: '++ two' },
    { kind: 'added', new: 3, text: 'three' },
    { kind: 'hunk', text: 'No line break at the end of the file' },
  ]);
});

it('keeps the end of a long log, and hands a page only what it lacks', async () => {
  const record = mkdtempSync(join(folder, 'record-'));
  const lines = logged(...Array.from({ length: MOST_LOG_ITEMS + 5 }, (_, second) => [second, 'note']));
  writeFileSync(join(record, 'events.jsonl'), lines.map((line) => JSON.stringify(line)).join('\n'));
  const logs = new Logs();
  const read = (...place) => logs.read({ nonce: 'n', where: { record } }, ...place);

  const { reading, from, items } = await read(null, 0);
  expect([from, items.length, items[0].key]).toEqual([5, MOST_LOG_ITEMS, '5']);
  expect((await read(reading, lines.length - 1)).items).toEqual([lines.at(-1)]);
  expect((await read('an earlier reading', lines.length - 1)).from).toBe(5);
});

it('shows of an account only what still holds', () => {
  const windows = [
    { name: 'five_hour', used: 1, resetsAt: 100 },
    { name: 'seven_day', used: 0.4, resetsAt: 900 },
  ];
  const account = {
    driver: 'claude',
    out: { until: 100 },
    usage: { windows, overage: false },
    waiting: ['p/a', 'p/b'],
  };
  const at = (now) =>
    accountRow(
      'key',
      account,
      [
        { key: 'p/a', resumesAt: 100 },
        { key: 'p/b', resumesAt: null },
      ],
      now,
    );
  expect(at(50)).toMatchObject({ driver: 'claude', out: { until: 100 }, windows, waiting: 1 });
  expect(at(500)).toMatchObject({ out: null, windows: [windows[1]] });
  expect(at(1000)).toBeUndefined();
});

it('reads a plain file within a folder, and no link, pipe or file outside it', async () => {
  const inside = mkdtempSync(join(folder, 'inside-'));
  for (const file of [join(inside, 'plain'), join(folder, 'outside')]) writeFileSync(file, 'text');
  symlinkSync(join(folder, 'outside'), join(inside, 'link'));
  symlinkSync(folder, join(inside, 'up'));
  execFileSync('mkfifo', [join(inside, 'pipe')]);
  expect(`${await readWithin(inside, join(inside, 'plain'))}`).toBe('text');
  for (const name of ['link', 'up/outside', '../outside', 'pipe', '.', 'missing'])
    expect(await readWithin(inside, join(inside, name))).toBeUndefined();
});

it('wraps a line for a terminal between words, and keeps commands and paths whole', () => {
  expect(wrap('  Mend /a/very/long/path/to/a/file, then `storyrun resume story-001`.\nDone.', 20)).toEqual([
    '  Mend',
    '  /a/very/long/path/to/a/file,',
    '  then',
    '  `storyrun resume story-001`.',
    'Done.',
  ]);
});

it('parses Markdown into elements, and leaves HTML, links and images as text', () => {
  const risky = '<b onclick="x">a</b> [b](javascript:x) ![c](http://127.0.0.1/c.png) <http://127.0.0.1>';
  expect(markdownOf(`# Title\n\n3. **a** \`b\`\n\n${risky}\n\n[d]: kept`)).toEqual([
    { tag: 'h3', children: ['Title'] },
    {
      tag: 'ol',
      start: 3,
      children: [{ tag: 'li', children: [{ tag: 'strong', children: ['a'] }, ' ', { tag: 'code', children: ['b'] }] }],
    },
    { tag: 'p', children: [risky] },
    { tag: 'p', children: ['[d]: kept'] },
  ]);
  expect(JSON.stringify(markdownOf(`${'> '.repeat(200)}deep`))).toContain('deep');
});

it('makes one note of a text and the comments on lines', () => {
  const comments = [
    { path: 'a.js', side: 'new', line: 2, quote: 'return 1;', text: 'Why one?' },
    { path: 'b.js', side: 'old', line: 7, quote: '', text: 'Keep the gap.' },
  ];
  expect(noteOf(' Nearly. ', comments)).toBe(
    'Nearly.\n\na.js:2: Why one?\n> return 1;\n\nb.js:7 (a removed line, numbered as on the base): Keep the gap.',
  );
});
