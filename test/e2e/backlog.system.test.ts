import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fakeGitHub } from '../support/github.js';
import { until, useHome } from '../support/project.js';
import { HONEST_WORK } from '../support/sample.js';

const home = useHome();
const TIMEOUT_MS = 600_000;

const finding = (title, path, more = {}) => ({
  about: 'surroundings',
  title,
  body: `${title}, which matters.`,
  category: 'robustness',
  severity: 2,
  confidence: 'high',
  paths: [path],
  ...more,
});
const finds = (...findings) => ({ outputs: { 'findings.json': { findings } } });

it(
  'inspects in slices, and a worker killed in the middle of the sweep files nothing twice and loses nothing',
  async () => {
    const hub = await fakeGitHub();
    try {
      const found = finds(
        finding('Leak', 'src/slug.js'),
        finding('Race', 'src/slug.js'),
        finding('Stall', 'src/slug.js'),
      );
      const project = home.project({
        config: {
          tracker: 'github',
          github: { repository: 'acme/shop', api_url: hub.url },
          sync_timeout_seconds: 600,
          sync_retry_seconds: 0.2,
          inspect_slice_files: 1,
          setup_command: 'exit 1',
        },
        turns: { inspector: [{ exit: 1 }, { exit: 1 }, found] },
      });
      project.env.GH_TOKEN = 'dummy-token';
      hub.faults.push({ on: 'POST /issues', answer: 429, headers: { 'retry-after': '1' } });
      hub.faults.push({ on: 'POST /issues', after: true, answer: 'hang' });

      // The run ends although the tracker does not answer.
      const { exitCode, json } = await project.cli('inspect', 'src', 'docs', '--json');
      expect(json).toMatchObject({ id: 'inspect-001', status: 'completed', branch: null, cost_usd: 0.75 });
      expect([exitCode, json.tasks.map(({ status }) => status)]).toEqual([2, ['missed', 'done']]);
      expect(project.calls()[2].prompt).toContain('- `src/slug.js`');
      expect((await project.cli('report', 'inspect-001')).stdout).toMatch(
        /Not inspected[^]*docs\/architecture.md[^]*F3, filed/,
      );

      await until('the write that hangs', () => hub.issues.length === 1);
      process.kill((await project.cli('up', '--json')).json.worker_pid, 'SIGKILL');
      const { json: synced } = await project.cli('sync', '--json');
      expect(synced).toMatchObject({
        filed: json.findings.map(({ brief }) => ({ key: brief })),
        pending: [],
        stuck: [],
      });
      expect(hub.issues.map(({ title }) => title).sort()).toEqual(['Leak', 'Race', 'Stall']);
      expect([project.git('status', '--porcelain'), project.git('branch')]).toEqual(['', '* main']);
    } finally {
      hub.stop();
    }
  },
  TIMEOUT_MS,
);

it(
  'cancels and resumes a dry run, which takes up the config and files nothing',
  async () => {
    const project = home.project({
      turns: { inspector: [{ waitFor: 'never' }, finds(finding('Leak', 'src/slug.js'))] },
    });
    expect((await project.cli('inspect', 'nowhere')).stderr).toContain('nothing to read at nowhere');
    await project.cli('inspect', '--dry-run', '--detach');
    await project.called('inspector');
    await project.cli('cancel', 'inspect-001');
    project.configure({ max_retries: 5 });
    expect((await project.cli('resume', 'inspect-001')).stderr).toContain('max_retries is 5');
    expect(await project.cli('wait', 'inspect-001')).toMatchObject({
      exitCode: 0,
      stdout: expect.stringContaining('F1 Leak (not added to the backlog)'),
    });
    expect((await project.cli('briefs', '--json')).json).toEqual([]);
  },
  TIMEOUT_MS,
);

it(
  'repairs on a precedent, undoes a pass that breaks the suite, files the rest and reports it all',
  async () => {
    const honest = HONEST_WORK.implementer['src/slug.js'];
    const trimmed = honest.replace('title.normalize', 'title.trim().normalize');
    const own = (title, category) => finding(title, 'src/slug.js', { about: 'change', category });
    const fix = { needs: 'behaviour', paths: ['src/slug.js'], required: 'It is fixed.' };
    const choice = {
      decision: 'Outer spaces are trimmed',
      precedent: { path: 'docs/architecture.md', quote: 'joins its words with dashes' },
      reasoning: 'Dashes stand only between words.',
      confidence: 'high',
      cost_of_mistake: 'low',
    };
    const project = home.project({
      turns: {
        implementer: [
          {},
          { write: { 'src/slug.js': trimmed } },
          { write: { 'src/slug.js': 'export const slug = () => "";\n' } },
        ],
        inspector: [
          finds(
            finding('No test of empty titles', 'test/slug.test.js'),
            own('Outer spaces become dashes', 'correctness'),
          ),
        ],
        verifier: [
          { verdict: { weighed: [{ id: 'F2', fix: { ...fix, choice } }] } },
          {
            verdict: {
              weighed: [{ id: 'F2', repaired: 'It trims.' }],
              findings: [{ ...own('Three passes over the text', 'performance'), fix }],
            },
          },
        ],
      },
    });
    expect((await project.cli('run', 'story-001')).exitCode).toBe(0);
    expect(project.git('show', 'story/story-001:src/slug.js')).toBe(trimmed.trim());

    const committed = (name) => project.git('show', `story/story-001:.harness/history/story-001/${name}`);
    const report = JSON.parse(committed('report.json'));
    expect(report.findings.map(({ end, ground }) => [end, ground])).toEqual([
      ['filed', 'surroundings'],
      ['repaired', null],
      ['filed', 'pass-undone'],
    ]);
    expect(report).toMatchObject({ attempts: 1, choices: [{ fate: 'made', precedent: { found: true } }] });
    expect(committed('report.md')).toMatch(
      /needs your eye(?=[^]*F3, severity.*It is filed)[^]*Outer spaces are trimmed[^]*Fixes after review[^]*It was undone/,
    );

    for (const { brief, title } of report.findings.filter(({ end }) => end === 'filed')) {
      const file = join(project.root, '.harness/backlog', `${brief}.md`);
      await until(`the file of ${brief}`, () => existsSync(file));
      expect(readFileSync(file, 'utf8')).toContain(`# ${title}`);
    }
    await project.cli('briefs', '--close', report.findings[0].brief);
    const { stdout } = await project.cli('briefs');
    expect([stdout.includes('Three passes'), stdout.includes('empty titles')]).toEqual([true, false]);
    expect(project.git('status', '--porcelain')).toBe('');
  },
  TIMEOUT_MS,
);

it(
  'files a second defect in the same file and category that a later run finds, and a repeat only once',
  async () => {
    const [empty, numeric] = ['An empty title gives no slug', 'A numeric title gives no slug'].map((title) =>
      finding(title, 'src/slug.js'),
    );
    const project = home.project({ turns: { inspector: finds(empty) } });
    await project.cli('inspect', 'src');
    const [{ key }] = (await project.cli('briefs', '--json')).json;
    project.script({
      inspector: finds(numeric, finding('Blank input is not refused', 'src/slug.js', { same_as: key })),
    });
    await project.cli('inspect', 'src');
    project.script({ inspector: finds(empty) });
    await project.cli('inspect', 'src');

    expect(project.calls()[1].prompt).toContain(key);
    const titles = (await project.cli('briefs', '--json')).json.map(({ title }) => title);
    expect(titles.sort()).toEqual([numeric.title, empty.title]);
  },
  TIMEOUT_MS,
);
