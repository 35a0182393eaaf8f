import { execFileSync, spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import fc from 'fast-check';
import * as prettier from 'prettier';
import { historyFiles } from '../../../src/reporting/report/committed.js';
import { escalationOf, reportOf } from '../../../src/reporting/report/index.js';
import { eventfulRun, gate, plainRun, turn, where } from './sample.js';

const sectionOf = (markdown, title) => markdown.split(`\n## ${title}\n`)[1]?.split('\n## ')[0];

describe('the report', () => {
  it('opens with what was asked and done, what needs an eye and the next step, and folds the rest away', () => {
    const { markdown } = reportOf(plainRun());
    const [shown, folded] = markdown.split('<details>');
    expect(shown.match(/(?<=^## ).*/gm)).toEqual([
      'What was asked',
      'What was done',
      'What needs your eye',
      'Next step',
      'Criteria',
    ]);
    expect(sectionOf(shown, 'What was done')).toContain('Drops accents in `slug`.');
    expect(sectionOf(shown, 'What needs your eye')).toContain('Nothing was flagged.');
    expect(sectionOf(shown, 'Next step')).toContain('Read the diff, then merge.');
    expect(sectionOf(shown, 'Criteria').trim()).toBe('1. slug("Café") is "cafe" — **Proven** (`test/slug.test.js`)');
    for (const detail of ['It gave "cafe"', 'suite', '$1.75'])
      expect([shown, folded].map((part) => part.includes(detail.replace('$', '\\$')))).toEqual([false, true]);
  });

  it('flags everything that falls short of proof, or that someone changed on the way', () => {
    const { markdown, json } = reportOf(eventfulRun('because'));
    const { attention } = JSON.parse(json);
    expect(attention.map(({ kind }) => kind).join(' ')).toBe(
      'gate criterion criterion criterion finding inspection choice ruling expectation waiver waiver waiver waiver warning excused unsigned widening stray message',
    );
    for (const { message } of attention) expect(sectionOf(markdown, 'What needs your eye')).toContain(message);
  });

  it("names a call that the agent's own program denied", () => {
    const run = plainRun();
    run.state.turns[0].denied = ['Write: .npmrc'];
    expect(JSON.parse(reportOf(run).json).attention).toEqual([
      {
        kind: 'denied',
        weight: 'check',
        answer: null,
        message: "The implementer's own program denied this, so it was not done: Write: .npmrc",
      },
    ]);
  });

  it('gives time and cost by stage, and an unknown cost as unknown', () => {
    const run = plainRun();
    run.state.turns.push(turn('tester', null, 5000));
    const { markdown, json } = reportOf(run);
    expect(markdown.replaceAll('\\$', '$')).toMatch(
      /3 turns, 2 min 15 s, at least \$1\.75\..*implementer: 1 turn, 1 min 30 s, \$1\.50;.*tester: 1 turn, 5 s, unknown; setup and gates: 10 s/,
    );
    expect(JSON.parse(json)).toMatchObject({
      cost_usd: 1.75,
      cost_complete: false,
      stages: [{}, {}, { cost_usd: null }],
    });
  });

  it('has a format version, snake_case keys and the tested commit', () => {
    const { json } = reportOf(eventfulRun('x'));
    expect(JSON.parse(json)).toMatchObject({ format: 1, tested_commit: 'b'.repeat(40) });
    expect(json.match(/^ *"\w+":/gm).filter((key) => /[A-Z]/.test(key))).toEqual([]);
  });

  it.each([
    [`${where.worktree}/src/a.js:3`, 'src/a.js:3'],
    [`file://${where.dir}/clone/test/a.js`, 'test/a.js'],
    [`(${where.root})`, '(.)'],
    [`${where.record}/turns`, '.harness/runs/story-001/turns'],
    [`${where.dir}/steps/004/stdout`, '$RUN/steps/004/stdout'],
    ['/home/ada/.nvm/node', '~/.nvm/node'],
    ['/home/adam and src/home/ada and /api/users', '/home/adam and src/home/ada and /api/users'],
  ])('writes %s as %s', (path, portable) => {
    const { markdown, json } = reportOf(eventfulRun(path));
    expect(JSON.parse(json).criteria[0].evidence).toBe(portable);
    expect(markdown + json).not.toContain('/home/ada/');
  });

  it("fits in a pull request's description however much happened, while the JSON keeps it all", () => {
    const run = eventfulRun('word '.repeat(1600));
    run.changes = Array.from({ length: 5000 }, (_, n) => ({ path: `src/${n}.js`, kind: 'added' }));
    run.state.proof.warnings = run.changes.map(({ path }) => `No test notices ${path}`);
    const { markdown, json } = reportOf(run);
    expect(markdown.length).toBeLessThan(65_536);
    expect(markdown).toMatch(/And \d+ more, in `report.json`.\n- \*\*Excused test/);
    expect(JSON.parse(json).changes).toHaveLength(5000);
  });
});

describe("agents' text", () => {
  const PIECES = [
    ...[
      '<img src=x>',
      '<!-- prettier-ignore-end -->',
      '</table>',
      '@team',
      'fixes #12',
      '[a](b)',
      '![a](b)',
      '[a]: b',
      'https://a.example/b',
    ],
    ...[
      '|',
      '\\',
      '`',
      '``',
      '```',
      '~~~',
      '# ',
      '> ',
      '- ',
      '1. ',
      '---',
      '===',
      '*',
      '**',
      '_',
      '&lt;',
      '\x1b[31m',
      '\r',
    ],
    ...['\n', '\n\n', '    ', ' ', 'word'],
  ];
  const hostile = fc.array(fc.constantFrom(...PIECES), { maxLength: 10 }).map((pieces) => `${pieces.join('')}x`);
  const walk = (node) => [node, ...(node.children ?? []).flatMap(walk)];

  async function structureOf(markdown) {
    const nodes = walk((await prettier.__debug.parse(markdown, { parser: 'markdown' })).ast);
    const of = (...types) => nodes.filter(({ type }) => types.includes(type));
    return {
      active: of('html', 'link', 'image', 'definition', 'linkReference', 'blockquote', 'thematicBreak').map(
        ({ type }) => type,
      ),
      mentions: of('text').filter(({ value }) => /@\w|#\d/.test(value)).length,
      headings: of('heading').map(({ depth }) => depth),
      rows: of('tableRow').map(({ children }) => children.length),
    };
  }

  it('cannot add HTML, links, mentions, headings or columns', async () => {
    // The same text stands in the person's own message, which may close an issue.
    const structure = (text) => structureOf(reportOf(eventfulRun(text)).markdown.replace(/ Closes #12\.$/m, ''));
    const harmless = await structure('word');
    expect(harmless).toMatchObject({ active: ['html', 'html'], mentions: 0 });
    await fc.assert(
      fc.asyncProperty(hostile, async (text) => expect(await structure(text)).toEqual(harmless)),
      { seed: 7, numRuns: 150, examples: PIECES.map((piece) => [`${piece}x`]) },
    );
  });

  it('would do so if it were not escaped', async () => {
    expect(await structureOf('# a\n\n@team <img src=x> [a](b)')).toMatchObject({
      active: ['html', 'link'],
      mentions: 1,
      headings: [1],
    });
  });
});

it("passes a project's format check, given the settings that go beside the report", () => {
  const root = mkdtempSync(join(tmpdir(), 'storyrun-report-'));
  const write = (files) =>
    Object.entries(files).forEach(([name, text]) => writeFileSync(join(root, 'history', name), text));
  const argv = [resolve('node_modules/prettier/bin/prettier.cjs'), '--check', 'history'];
  const awkward = `A *long* line ${'with | many 漢字 words '.repeat(9)}\n\n\`\`\`js\nx=1\n\`\`\``;
  const { '.prettierrc': settings, ...files } = historyFiles(reportOf(eventfulRun(awkward)));
  try {
    mkdirSync(join(root, 'history'));
    writeFileSync(join(root, '.prettierrc'), '{ "useTabs": true, "printWidth": 40 }');
    write(files);
    expect(spawnSync(process.execPath, argv, { cwd: root, encoding: 'utf8' }).stderr).toContain('report.json');
    write({ '.prettierrc': settings });
    execFileSync(process.execPath, argv, { cwd: root });
  } finally {
    rmSync(root, { recursive: true });
  }
});

it('an escalation says what is wrong, what to paste and where the work is', () => {
  const { state } = plainRun();
  Object.assign(state, {
    stage: 'verifier',
    hold: {
      status: 'escalated',
      code: 'max_retries',
      message: 'It has not passed <yet>.',
      cure: 'removes_tests:\n  - a.js\n',
    },
    guidance: { stage: 'tester', issues: [{ location: 'a.js', problem: 'It is gone.', required: 'It is back.' }] },
    proof: { ...state.proof, gates: [{ ...gate('census', 'red', 'A test vanished.'), evidence: ['a.js > adds'] }] },
  });
  const text = escalationOf(state);
  expect(text).toMatch(/^# story-001 is escalated at verifier\n/);
  for (const part of [
    'passed \\<yet>',
    '```yaml\nremoves_tests:\n  - a.js\n```',
    'It is back.',
    'a.js > adds',
    'storyrun resume story-001',
    where.worktree,
  ])
    expect(text).toContain(part);
});
