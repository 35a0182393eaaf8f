// npm run screenshot [-- --stay]. Makes docs/dashboard.png: real runs of the scripted agent, in a home of their own.
// With --stay, the runs and a demo build stay until Ctrl-C, to look at while working on the page.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { stringify } from 'yaml';
import { serveDashboard } from '../../dist/dashboard/server.js';
import { openHome } from '../../dist/platform/home.js';
import { stopJobsUnder } from '../../dist/platform/jobs/index.js';
import { launchBrowser, openPage } from '../support/browser.js';
import { SAMPLE_CONFIG, SAMPLE_FILES, sampleStory } from '../support/sample.js';

const beside = (path) => fileURLToPath(new URL(path, import.meta.url));
const folder = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-screenshot-')));
const root = join(folder, 'slugs');
const env = { ...process.env, STORYRUN_HOME: join(folder, 'home'), TMPDIR: folder, TEMPORAL_ADDRESS: undefined };

const TITLES = {
  'story-001': 'Slugs drop accents',
  'story-002': 'Combining marks leave no trace in a slug',
  'story-003': 'Titles in French get plain slugs',
  'story-004': 'Old links redirect to the new slugs',
  'story-005': 'Titles in Vietnamese get plain slugs',
  'story-006': 'A slug is the same in every Unicode form',
};
const finding = (title, body, more) => {
  const grades = { category: 'correctness', severity: 2, confidence: 'high' };
  return { about: 'surroundings', title, body, ...grades, paths: ['src/slug.js'], ...more };
};
const findings = [
  finding('Punctuation ends up in slugs', '`slug("Why?")` is "why?", which begins a query when it is put in a URL.', {
    severity: 3,
    line: 2,
  }),
  finding('No test has an empty title', 'It gives an empty slug, and nothing says whether that is meant.', {
    ...{ category: 'coverage-gap', severity: 1, confidence: 'medium', paths: ['test/slug.test.js'] },
  }),
];
const issue = {
  location: 'test/accents.test.js',
  problem: 'No test has two marks on one letter.',
  required: 'One does.',
};
const turns = {
  implementer: {
    sleep: 5000,
    cost: 1.84,
    say: 'I decompose the title, and drop the marks before the words are joined.',
  },
  tester: { sleep: 3000, cost: 0.92 },
  verifier: { sleep: 2000, cost: 0.61 },
  'story-002/inspector': { outputs: { 'findings.json': { findings } } },
  'story-002/verifier': [{ verdict: { status: 'failed', category: 'validation', issues: [issue] } }],
  'story-003/implementer': { sleep: 3000, cost: 1.12 },
  'story-004/implementer': { blocked: 'The story asks for redirects, but this project has no server to put them in.' },
  'story-005/tester': { waitFor: 'never', say: 'Running test/accents.test.js without the change' },
  'story-006/documenter': { exit: 75, resetsIn: 2 * 3600 + 14 * 60, cost: 0 },
};

function layOut() {
  const script = join(folder, 'agent/script.json');
  const agent = { driver: 'command', command: [process.execPath, beside('../support/scripted-agent.js'), script] };
  const stories = Object.entries(TITLES).map(([id, title]) => {
    const story = sampleStory(id);
    return [`.harness/stories/${id}.yaml`, stringify({ ...story, story: { ...story.story, title } })];
  });
  const files = {
    ...SAMPLE_FILES,
    ...Object.fromEntries(stories),
    '.harness/config.yaml': stringify({ ...SAMPLE_CONFIG, agent, proof_budget_seconds: 0 }),
    '../agent/script.json': JSON.stringify({ turns }),
  };
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  const git = (line) => execFileSync('git', line.split(' '), { cwd: root });
  git('init --quiet --template= --initial-branch=main');
  for (const setting of ['user.name Test', 'user.email test@example.com', 'commit.gpgSign false'])
    git(`config ${setting}`);
  git('add --all');
  git('commit --quiet --no-verify --message Start');
}

const storyrun = (...args) =>
  execFileSync(process.execPath, [beside('../../bin/storyrun.js'), ...args], { cwd: root, env, stdio: 'pipe' });

async function photograph(url) {
  const browser = await launchBrowser();
  try {
    const { page } = await openPage(browser, { viewport: { width: 1100, height: 600 }, locale: 'en-GB' });
    await page.goto(url);
    storyrun('run', 'story-004', '--detach');
    await page.getByText('escalated').waitFor();
    storyrun('run', 'story-005', '--detach');
    await page.getByText('Running test/accents').waitFor();
    storyrun('run', 'story-006', '--detach');
    await page.getByText('Goes on in').waitFor();
    if ((await page.locator('body').innerText()).includes(folder)) throw new Error('The page shows a path.');
    await page.screenshot({ path: beside('../../docs/dashboard.png'), fullPage: true });
  } finally {
    await browser.close();
  }
}

layOut();
// The page writes a folder in the home as `~/slugs`.
process.env.HOME = folder;
const dashboard = await serveDashboard(await openHome(env.STORYRUN_HOME), 0);
try {
  for (const id of Object.keys(TITLES).slice(0, 3)) storyrun('run', id);
  await photograph(dashboard.url);
  if (process.argv.includes('--stay')) {
    storyrun('demo', '--build');
    console.log(`STORYRUN_HOME=${env.STORYRUN_HOME} storyrun ui`);
    await Promise.race([once(process, 'SIGINT'), once(process, 'SIGTERM')]);
  }
} finally {
  await dashboard.close();
  storyrun('down');
  await stopJobsUnder(join(env.STORYRUN_HOME, 'runs'));
  rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
