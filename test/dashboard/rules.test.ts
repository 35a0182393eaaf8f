import { execFileSync } from 'node:child_process';
import { mkdtempSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { diffBetween } from '../../src/dashboard/diff.js';
import { MOST_LINES_OF_A_FILE, MOST_LOG_ITEMS } from '../../src/dashboard/limits.js';
import { Logs } from '../../src/dashboard/logs.js';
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
  const from = tree({ '*': 'one\n-- two\nthree\n', 'a old': 'moved\n' });
  renameSync(join(root, 'a old'), join(root, 'b "né"\t'));
  const to = tree({
    '*': 'one\n++ two\nthree',
    binary: '\0',
    long: 'x\n'.repeat(MOST_LINES_OF_A_FILE + 1),
    z: 'z\x1b]hidden\x07\u202e\r\n',
  });

  const { files } = await diffBetween({ git: Git.at(root), from, to }, new Mask([]));
  expect(files).toMatchObject([
    { path: '*', kind: 'modified', added: 2, removed: 2 },
    { path: 'b "né"\t', oldPath: 'a old', kind: 'renamed', lines: [] },
    { path: 'binary', kind: 'added', omitted: 'binary' },
    { path: 'long', added: MOST_LINES_OF_A_FILE + 1, omitted: 'large', lines: [] },
    { path: 'z', lines: [{ kind: 'hunk' }, { kind: 'added', new: 1, text: 'z\\u001b]hidden\\u0007\\u202e' }] },
  ]);
  expect(files[0].lines.slice(1)).toEqual([
    { kind: 'same', old: 1, new: 1, text: 'one' },
    { kind: 'removed', old: 2, text: '-- two' },
    { kind: 'removed', old: 3, text: 'three' },
    { kind: 'added', new: 2, text: '++ two' },
    { kind: 'added', new: 3, text: 'three' },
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
