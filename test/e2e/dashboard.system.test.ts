// One set of real runs, looked at in Chromium. The tests go in order: the last ones move and then stop the engine.
import { existsSync, linkSync, mkdirSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { packagePath } from '../../src/platform/package.js';
import { shellQuote } from '../../src/platform/text.js';
import { saveReceipt } from '../../src/run/branch/pull-receipt.js';
import { agrees, contract, scores, spec } from '../build/samples.js';
import { launchBrowser, openPage } from '../support/browser.js';
import { claudeEnv } from '../support/claude.js';
import { startModelServer } from '../support/model-server.js';
import { failing, noCapacity, until, useHome } from '../support/project.js';
import { sampleStory } from '../support/sample.js';

const LONG = 900_000;
const markup = (name) => `<img src=x onerror="window.ran='${name}'"><b id="planted">${name}</b>`;
const SECRET = 'kept-in-the-environment-4471';
const TOKEN = 'masked-in-the-diff-9313';
const home = useHome({ STORYRUN_TEMPORAL_UI: process.env.STORYRUN_TEST_UI, DEPLOY_NOTE: SECRET, DEPLOY_TOKEN: TOKEN });

const finding = { about: 'surroundings', category: 'correctness', severity: 2, confidence: 'high' };
const findings = [{ ...finding, title: markup('finding'), body: markup('body'), paths: ['src/slug.js'] }];
const done = home.project({
  story: { story: { ...sampleStory('story-001').story, title: markup('title') } },
  turns: {
    implementer: { say: `${markup('said')}\u202e` },
    documenter: { write: { 'docs/architecture.md': `${markup('diff')}\n` } },
    inspector: [{ outputs: { 'findings.json': { findings } } }],
    verifier: [failing('documentation', markup('retry'))],
  },
});
const paused = home.project({
  config: { watcher: { min_seconds: 0, times_usual: 1.1 } },
  stories: { 'story-002': { story: { id: 'story-002', title: 'Slugs are trimmed' }, depends_on: ['story-001'] } },
  turns: {
    implementer: [
      noCapacity(7200),
      {
        say: 'Back at work.\n'.repeat(80),
        write: { 'src/new.js': `// In the middle of a turn: ${TOKEN}\n` },
        waitFor: 'go',
      },
    ],
  },
});

const APP = `import { createServer } from 'node:http';
createServer((_, response) => response.end('Hello')).listen(process.env.PORT, '127.0.0.1');`;
const PICTURE = packagePath('docs/dashboard.png');
const checks = [
  { name: 'It greets a visitor', browser: [{ see: 'Hello' }] },
  { name: 'Idle', command: 'true' },
];
const card = (given) => ({ outputs: scores({}, { scores: given }) });
const built = home.project({
  config: { test_command: undefined, test_report: undefined, test_selection_command: undefined },
  turns: {
    planner: { outputs: spec('Greet') },
    'contract-author': { outputs: contract({ profile: 'browser', app: { command: 'node app.js' }, checks }) },
    'contract-critic': { outputs: agrees },
    generator: [{ write: { 'app.js': APP } }, { write: { 'app.js': `${APP}\n` } }],
    evaluator: [{ outputs: scores({ tests: 5 }) }, { outputs: scores() }],
    'app-evaluator': card({ correctness: 9, completeness: 9 }),
    'design-judge': {
      ...card({ design_quality: 9, originality: 9, craft: 9, usability: 9 }),
      shell: `cp ${shellQuote(PICTURE)} "$STORYRUN_OUTPUTS/seen.png"`,
    },
  },
});

let ui, link, opened, model, browser, page, context, outside, errors;
const shows = (text) => page.getByText(text).first().waitFor();
const textOf = (role, name) => page.getByRole(role, { name, exact: true }).innerText();
const keyOf = (project, id?) => project.state(id).workflowId;
const visit = (route) => page.goto(`${link}#/${route}`);
const open = (name) =>
  page
    .getByRole('link', { name, exact: name === 'Log' })
    .first()
    .click();

/** Sends the path as it is written, which fetch would tidy. */
function get(path, { token = link.searchParams.get('token'), ...options } = {}) {
  return new Promise((resolve, reject) => {
    const target = { host: link.hostname, port: link.port, path: token === null ? path : `${path}?token=${token}` };
    const take = async (response) =>
      resolve({
        status: response.statusCode,
        headers: response.headers,
        body: `${Buffer.concat(await response.toArray())}`,
      });
    request({ ...target, ...options }, take)
      .on('error', reject)
      .end();
  });
}

beforeAll(async () => {
  const opener = join(done.agentDir, 'opener');
  writeFileSync(opener, '#!/bin/sh\necho "$1" > "$0.link"\n', { mode: 0o755 });
  done.env.BROWSER = opener;
  ui = done.start('ui');
  const given = () => existsSync(`${opener}.link`) && readFileSync(`${opener}.link`, 'utf8').trim();
  opened = await until('the browser to be opened', given);
  link = new URL(await until('the link', () => ui.output.stdout.endsWith('\n') && ui.output.stdout));
  browser = await launchBrowser();
  ({ page, context, outside, errors } = await openPage(browser, { reducedMotion: 'reduce' }));
});
afterAll(() => Promise.all([browser?.close(), model?.close()]));

it(
  'starts empty with no engine, and shows runs as they come, without reloading',
  async () => {
    await page.goto(opened);
    await shows('No runs yet');
    expect(page.url()).toBe(link.href);
    await shows('Engine down');
    await page.evaluate(() => (window.isFirstLoad = true));
    await open('Trends');
    await shows('No project yet');
    expect(existsSync(join(home.dir, 'engine/worker.json'))).toBe(false);
    await open('Runs');

    const ended = await Promise.all([done.cli('run', 'story-001'), built.cli('build', 'Greet people', '--yes')]);
    expect(ended).toMatchObject([{ exitCode: 0 }, { exitCode: 0 }]);
    expect(existsSync(join(home.dir, 'engine/worker.json'))).toBe(true);
    // Enough history for an estimate, and for the watcher to know what is usual.
    const report = JSON.parse(readFileSync(join(done.record(), 'report.json'), 'utf8'));
    for (const id of ['old-1', 'old-2', 'old-3'])
      paused.commit(id, { [`.harness/history/${id}/report.json`]: JSON.stringify({ ...report, id }) });
    expect((await paused.cli('run', 'story-001', '--no-wait')).exitCode).toBe(3);
    await paused.cli('run', 'story-002', '--detach');

    await page.getByRole('heading', { name: 'Finished 2' }).waitFor();
    await shows('Engine up');
    await shows('Goes on in');
    await shows('1 run waits');
    await page.getByRole('row', { name: /Slugs are trimmed.*It waits for story-001.*queued/ }).waitFor();
    const cost_usd = done.calls().length * 0.25;
    const row = await page
      .getByRole('row')
      .filter({ hasText: markup('title') })
      .innerText();
    expect(row).toMatch(new RegExp(`attempt 2.*completed.*\\$${cost_usd.toFixed(2)}`, 's'));
    expect(await textOf('region', 'Under way')).toMatch(/Goes on in [12]:\d\d:\d\d.*paused.*implementer.*about \d/s);
    const capacity = await textOf('region', 'Capacity');
    expect(capacity).toMatch(/out of capacity.*[12]:\d\d:\d\d.*1 run waits/s);
    await until('the countdown to move', async () => (await textOf('region', 'Capacity')) !== capacity);
    expect(await page.evaluate(() => window.isFirstLoad)).toBe(true);
  },
  LONG,
);

it("shows a story's timeline, log, diff, proof and findings, with markup as text", async () => {
  const planted = () => page.locator('#planted, img[src="x"]').count();
  const showsAsText = async (name) => {
    await shows(markup(name));
    expect(await planted()).toBe(0);
  };
  await showsAsText('title');
  await open(markup('title'));
  await page.getByRole('heading', { level: 1, name: markup('title') }).waitFor();
  expect(await textOf('region', 'What needs your eye')).toContain('Nothing was flagged');
  await open('Timeline');
  expect(await textOf('region', 'Attempt 1')).toMatch(/setup.*implementer.*\$0\.25.*gates.*verifier\s+says: failed/s);
  expect(await textOf('region', 'Attempt 2')).toMatch(/back to the documenter.*verifier\s+says: passed.*delivery/s);
  await showsAsText('retry');

  await open('Log');
  await showsAsText('said');
  expect(await textOf('log', 'Log')).not.toContain('\u202e');
  await page.getByLabel('Stage').selectOption('verifier');
  await page.getByText(markup('said')).waitFor({ state: 'detached' });
  await open('Diff');
  await showsAsText('diff');
  await shows('3 files changed');
  await open('Proof');
  expect(await textOf('region', 'Criteria')).toMatch(/Café.*proven.*failed without the change, passed with it/s);
  await open('Findings');
  await showsAsText('body');
  expect(await textOf('region', 'Decisions')).toContain('Attempt 1 went back to the documenter');

  await open('Backlog');
  expect(await textOf('region', 'Ready')).toContain(markup('finding'));
  expect(await textOf('region', 'Urgent')).toContain('No briefs');
  expect(await planted()).toBe(0);
  await open('Trends');
  await page.getByRole('img', { name: 'Retries. story-001: 1' }).waitFor();
  expect(await textOf('region', 'Retries by category')).toMatch(/documentation\s+1 in 1 story/);
  expect(await page.evaluate(() => window.ran)).toBeUndefined();

  const control = await context.newPage();
  await control.setContent(markup('control'));
  expect(await control.locator('#planted').count()).toBe(1);
  await control.waitForFunction(() => window.ran === 'control');
  await control.close();
});

it("shows a build's scores, checks, warnings and screenshots", async () => {
  await visit(`runs/${keyOf(built, 'build-001')}/sprints`);
  await page.getByRole('img', { name: /^Scores over attempts\. Attempt 1: .*tests 5.*Attempt 2: .*tests 9/ }).waitFor();
  expect(await textOf('region', 'Sprint 1')).toMatch(
    /a visitor \(fails on the sprint's start.*Idle \(also passes.*no test command.*"Idle" passes.*No judge has answered/is,
  );
  for (const caption of ['browser check 1', 'design-judge: seen.png']) {
    const shot = page.getByRole('link', { name: `Screenshot of attempt 2 ${caption}` }).locator('img');
    await shot.scrollIntoViewIfNeeded();
    await until(caption, () => shot.evaluate((image) => image.naturalWidth > 0));
  }
  await open('Timeline');
  expect(await textOf('region', 'Sprint 1, attempt 2')).toMatch(/fell short.*generator.*checks.*evaluator/s);
});

it('works by keyboard, in dark and light, and in a narrow window', async () => {
  await visit('runs');
  await page.reload();
  await shows('Under way');
  const tabTo = async (text) => {
    for (let presses = 0; presses < 20; presses++) {
      await page.keyboard.press('Tab');
      if ((await page.evaluate(() => document.activeElement.textContent)) !== text) continue;
      expect(await page.evaluate(() => getComputedStyle(document.activeElement).outlineStyle)).toBe('solid');
      return page.keyboard.press('Enter');
    }
    throw new Error(`Tab does not reach ${text}.`);
  };
  await tabTo('Skip to the content');
  await tabTo('Slugs drop accents');
  expect(await textOf('region', 'Attempt 1')).toMatch(/found no capacity.*paused/s);
  await tabTo('Findings');
  await shows('No findings and no decisions');

  const brightness = async (colorScheme) => {
    await page.emulateMedia({ colorScheme });
    return page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)));
  };
  expect(await brightness('dark')).toBeLessThan(50);
  expect(await brightness('light')).toBeGreaterThan(200);

  await page.setViewportSize({ width: 360, height: 700 });
  const overflows = () => page.evaluate(() => document.documentElement.scrollWidth > innerWidth);
  const story = `runs/${keyOf(done)}`;
  const project = keyOf(done).split('/')[0];
  const views = {
    runs: 'Finished',
    [story]: 'What was done',
    [`${story}/timeline`]: 'delivery',
    [`${story}/log`]: 'Follow',
    [`${story}/diff`]: 'files changed',
    [`${story}/proof`]: 'Criteria',
    [`runs/${keyOf(built, 'build-001')}/sprints`]: 'It greets a visitor',
    [`trends/${project}`]: 'By stage',
    [`backlog/${project}`]: 'Urgent',
  };
  for (const [route, text] of Object.entries(views)) {
    await visit(route);
    await shows(text);
    expect([route, await overflows()]).toEqual([route, false]);
  }
  await page.evaluate(() => (document.querySelector('h1').style.minWidth = '400px'));
  expect(await overflows()).toBe(true);
  await page.setViewportSize({ width: 1200, height: 800 });
});

it('loads nothing from outside, and keeps its token from the Temporal UI', async () => {
  expect({ outside, errors }).toEqual({ outside: [], errors: [] });
  const refused = await page.evaluate(() => {
    const image = Object.assign(new Image(), { src: 'http://127.0.0.1:9/pixel.png' });
    return new Promise((resolve) => {
      addEventListener('securitypolicyviolation', (event) => resolve(event.blockedURI === image.src));
    });
  });
  expect(refused).toBe(true);
  await until('the refusal to be logged', () => errors.length > 0);

  const { ui_url } = (await paused.cli('status', 'story-001', '--json')).json;
  const asked = [];
  await context.route(ui_url, async (route) => {
    asked.push(await route.request().allHeaders());
    await route.fulfill({ body: 'Temporal' });
  });
  await visit(`runs/${keyOf(paused)}`);
  await open('Open in Temporal');
  await until('the link to be followed', () => asked[0]);
  await page.evaluate(
    (href) =>
      Object.assign(document.createElement('a'), { href, target: '_blank', referrerPolicy: 'unsafe-url' }).click(),
    ui_url,
  );
  await until('the control', () => asked[1]);
  expect(asked.map(({ referer }) => referer)).toEqual([undefined, link.href]);
  for (const other of context.pages()) if (other !== page) await other.close();
});

it('answers only its own link, and only on its own name', async () => {
  const run = `/api/runs/${keyOf(done)}`;
  const token = link.searchParams.get('token');
  expect(link.hostname).toBe('127.0.0.1');
  for (const path of ['/', '/page.js', '/api/overview', run, `${run}/log`, `${run}/diff`]) {
    expect((await get(path)).status).toBe(200);
    for (const wrong of [null, '', token.slice(1), `${token}x`])
      expect((await get(path, { token: wrong })).status).toBe(401);
  }
  for (const host of [`example.com:${link.port}`, '127.0.0.1.example.com', 'localhost@example.com'])
    expect((await get('/', { headers: { host } })).status).toBe(403);
  expect((await get('/', { headers: { host: 'localhost:8000' } })).status).toBe(200);
  expect((await get(run, { method: 'PUT' })).status).toBe(405);
  // What the browser was opened with can be read in its command line, and has been used up.
  expect(opened).not.toContain(token);
  for (const path of [opened.replace(link.origin, ''), '/open', '/open?ticket='])
    expect(await get(path, { token: null })).toMatchObject({
      status: 401,
      body: expect.stringContaining('works once'),
    });

  const second = await done.cli('ui', '--no-open', '--port', link.port);
  expect(second).toMatchObject({ exitCode: 1, stdout: '', stderr: expect.stringContaining(`${link.port} is in use`) });
  expect((await done.cli('ui', '--port', 'eighty')).stderr).toContain('--port takes a number');
});

it("serves nothing outside the runs' folders, and never the environment", async () => {
  const envFile = join(paused.state().where.dir, 'env.json');
  expect(readFileSync(envFile, 'utf8')).toContain(SECRET);
  const waiting = `/api/runs/${keyOf(paused)}`;
  const build = `/api/runs/${keyOf(built, 'build-001')}`;
  const sprints = join(built.record('build-001'), 'sprints');
  const picture = join(home.folder, 'screenshot-1-1.png');
  writeFileSync(picture, readFileSync(join(sprints, 'sprint-1/screenshot-1-1.png')));
  symlinkSync(picture, join(sprints, 'sprint-1/screenshot-9-1.png'));
  linkSync(envFile, join(sprints, 'sprint-1/screenshot-9-2.png'));
  symlinkSync(home.folder, join(sprints, 'sprint-9'));

  expect((await get(`${build}/screenshots/sprints/sprint-1/screenshot-1-1.png`)).status).toBe(200);
  const names = ['sprint-1/screenshot-9-1.png', 'sprint-1/screenshot-9-2.png', 'sprint-9/screenshot-1-1.png'];
  const paths = [
    ...[...names, '../state.json', '..%2fstate.json', picture].map((name) => `${build}/screenshots/sprints/${name}`),
    ...[`${waiting}/env.json`, `${waiting}/screenshots/../env.json`, '/api/runs/../engine', '/../package.json'],
    '/api/projects/../backlog',
  ];
  for (const path of paths) expect([path, (await get(path)).status]).toEqual([path, 404]);

  const turn = join(paused.record(), 'turns', `00${paused.state().turns[0].step}-implementer`);
  rmSync(join(turn, 'stream.log'));
  symlinkSync(envFile, join(turn, 'stream.log'));
  const answers = await Promise.all(
    ['/api/overview', waiting, `${waiting}/log`, `${waiting}/diff`].map((path) => get(path)),
  );
  expect(answers[2].body).toContain('The scripted implementer is at work.');
  expect(JSON.stringify(answers)).not.toContain(SECRET);
});

it('follows a live run, keeping focus and scroll, and then says what it needs', async () => {
  await visit(`runs/${keyOf(paused)}/diff`);
  await shows('Nothing has changed');
  const blocked = `echo '{"reason": "Nobody knows what a slug is."}' > "$STORYRUN_OUTPUTS/blocked.json"`;
  const commands = [`echo ${shellQuote(markup('tool'))}; exit 3`, blocked];
  model = await startModelServer([
    ...commands.map((command) => ({ tool: 'Bash', input: { command } })),
    { text: 'Done.' },
  ]);
  paused.configure({ stages: { tester: { agent: { driver: 'claude' }, model: 'sonnet' } } });
  Object.assign(paused.env, claudeEnv({ url: model.url, home: home.env.HOME! }));
  await paused.cli('resume', 'story-001');
  await shows('// In the middle of a turn: [masked DEPLOY_TOKEN]');
  await page
    .getByRole('status')
    .filter({ hasText: /has taken .*, where .* is usual/ })
    .waitFor();

  await open('Log');
  await shows('Back at work.');
  const log = page.getByRole('log');
  await until('the log to follow', () => log.evaluate((pane) => pane.scrollTop > 500));
  await log.focus();
  await log.evaluate((pane) => pane.scrollTo(0, 120));
  await until('it to stop following', async () => !(await page.getByLabel('Follow').isChecked()));
  paused.release('go');
  await log.getByText(/^Escalated/).waitFor();
  await page.getByRole('button', { name: `Copy cd ${paused.root} && storyrun resume story-001` }).waitFor();
  expect(await log.evaluate((pane) => [pane.scrollTop, pane === document.activeElement])).toEqual([120, true]);
  expect(await log.locator('.is-action').first().innerText()).toBe(`[tester] Bash ${commands[0]}`);
  expect(await log.locator('.is-result.bad').innerText()).toContain(markup('tool'));

  await open('Runs');
  expect(await textOf('region', 'Needs you')).toMatch(
    /escalated.*Nobody knows what a slug is.*storyrun resume story-001/s,
  );
  await until('the title', async () => (await page.title()) === '(1) storyrun');
});

it("shows what has become of a story's branch", async () => {
  const row = page.getByRole('row').filter({ hasText: markup('title') });
  await saveReceipt(done.state(), { url: 'http://127.0.0.1:9/slugs/pull/7' });
  await saveReceipt(done.state(), { problem: 'The push was refused.' });
  await row.getByText('Its pull request failed: The push was refused.').waitFor();
  expect(await row.getByRole('link', { name: 'PR #7' }).getAttribute('href')).toBe('http://127.0.0.1:9/slugs/pull/7');

  done.git('merge', '--quiet', 'story/story-001');
  await saveReceipt(done.state(), { url: 'javascript:alert(1)//pull/7' });
  await row.getByText('merged').waitFor();
  await row.getByRole('link', { name: 'PR #7' }).waitFor({ state: 'detached' });

  done.git('revert', '--no-edit', `${done.state().base}..HEAD`);
  await row.locator('.badge.warn', { hasText: 'reverted' }).waitFor();
  expect((await done.cli('status')).stdout).toMatch(/story-001 +reverted/);
});

it('says when a file is damaged, a run is unknown, the engine is down, and its own server is gone', async () => {
  paused.script({ '*': noCapacity(7200) });
  paused.configure({ stages: undefined });
  await paused.cli('resume', 'story-001');
  await shows('Goes on in');
  await shows('It waits for story-001');
  await paused.cli('down');
  await shows('The engine is down, so 2 runs are not moving');
  expect(await textOf('region', 'Needs you')).toMatch(/paused.*The engine is down.*storyrun up/s);
  expect(await page.getByText('Nothing needs you').count()).toBe(0);
  await open('Slugs drop accents');
  await shows('It cannot go on while the engine is down');
  await page.getByRole('button', { name: 'Start the engine' }).waitFor();
  const told = (await paused.cli('status', 'story-001')).stdout;
  expect(told).toContain('It cannot go on while the engine is down');
  for (const text of [told, await page.locator('main').innerText()]) expect(text).not.toMatch(/goes on by itself/i);
  await page.getByRole('button', { name: 'Start the engine' }).click();
  await shows('It goes on by itself');
  await open('Runs');

  const damaged = join(done.state().where.dir, '../story-002');
  mkdirSync(damaged);
  writeFileSync(join(damaged, 'state.json'), '{');
  await shows('state.json is damaged');
  const key = keyOf(done);
  const [project] = key.split('/');
  renameSync(done.root, `${done.root}-moved`);
  const moved = `The project is no longer in ${done.root}`;
  await shows(moved);
  expect((await paused.cli('status', '--all')).stdout).toContain(moved);
  await visit(`backlog/${project}`);
  await page.getByRole('heading', { level: 1, name: 'Backlog' }).waitFor();
  await shows(moved);
  await visit(`runs/${key}/timeline`);
  await shows('No steps to show');
  await shows(moved);
  expect(await page.locator('main').innerText()).not.toContain('merge the branch');
  renameSync(`${done.root}-moved`, done.root);
  await shows('delivery');
  await visit('runs/nowhere/story-404');
  await shows('This engine has no run story-404');

  await open('Runs');
  ui.child.kill('SIGINT');
  expect(await ui.done).toMatchObject({ exitCode: 0, stdout: `${link}\n` });
  await shows('The dashboard has stopped');
  await shows(markup('title'));
});
