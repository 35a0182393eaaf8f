// A story with checks, on a real app in real Chromium.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FEATURE, openGates } from '../gates/support.js';
import { launchBrowser, openPage } from '../support/browser.js';
import { until, useHome } from '../support/project.js';

const home = useHome();

const SERVER = `import { createServer } from 'node:http';
import { slug } from './src/slug.js';
createServer((request, response) => {
  const title = new URL(request.url, 'http://127.0.0.1').searchParams.get('title') ?? '';
  response.setHeader('content-type', 'text/html; charset=utf-8');
  response.end('<form><input name="title"></form><h1 id="slug">' + slug(title) + '</h1>');
}).listen(process.env.PORT, '127.0.0.1');
`;
const steps = [{ fill: 'input', value: 'Café' }, { press: 'Enter' }, { see: 'cafe', within: '#slug' }];
const checks = [
  { name: 'The page drops accents', browser: steps, wait_seconds: 10 },
  { request: { path: '/?title=A+B' }, contains: 'a-b' },
];
const options = {
  files: { 'server.js': SERVER },
  story: { pipeline: 'quick', app: { command: 'node server.js' }, checks },
};

it('refuses browser checks with no browser, before anything is spent', async () => {
  const project = home.project(options);
  project.env.STORYRUN_BROWSER = 'no-such-browser';
  for (const [command, expected] of Object.entries({ validate: 0, run: 1 })) {
    const { exitCode, stderr } = await project.cli(command, 'story-001');
    expect([exitCode, stderr]).toEqual([expected, expect.stringContaining('name it in STORYRUN_BROWSER')]);
  }
  expect(existsSync(project.record())).toBe(false);
});

it('shows both sides to the verifier, in the report and on the dashboard', async () => {
  const project = home.project(options);
  expect((await project.cli('run', 'story-001')).exitCode).toBe(0);

  const inRecord = (name: string) => join(project.record(), name);
  const report = JSON.parse(readFileSync(inRecord('report.json'), 'utf8'));
  expect(report.checks).toMatchObject([
    { kind: 'browser', before: { passed: false, output: expect.stringContaining('café') }, after: { passed: true } },
    { kind: 'api', before: { passed: true, screenshot: null }, after: { passed: true } },
  ]);
  const shots = [report.checks[0].before.screenshot, report.checks[0].after.screenshot].map(inRecord);
  expect(readFileSync(shots[0]).equals(readFileSync(shots[1]))).toBe(false);
  expect(readFileSync(inRecord('report.md'), 'utf8')).toMatch(
    /drops accents: failed \(`screenshots\/.*passed \(`screenshots\/.*Proves the change.*\n.*Proves nothing new/,
  );
  expect(project.calls('implementer')[0].prompt).toContain('The page drops accents');
  for (const shot of shots) expect(project.calls('verifier')[0].prompt).toContain(shot);

  const ui = project.start('ui', '--no-open');
  const link = await until('the link', () => /http:\S+/.exec(ui.output.stdout)?.[0]);
  const browser = await launchBrowser();
  try {
    const { page, errors } = await openPage(browser);
    await page.goto(link);
    await page.getByText('Slugs drop accents').first().click();
    await page.getByRole('link', { name: 'Proof' }).first().click();
    for (const side of ['without', 'with']) {
      const image = page.getByAltText(`Screenshot ${side} the change`);
      await image.scrollIntoViewIfNeeded();
      await until('the picture', () => image.evaluate(({ naturalWidth }) => naturalWidth === 1280));
    }
    expect(errors).toEqual([]);
  } finally {
    await browser.close();
  }
}, 300_000);

it('runs the app and the browser in the sandbox', async () => {
  const { judge } = await openGates({ 'server.js': SERVER }, { sandbox: undefined });
  const proof = await judge(FEATURE, { gates: ['checks'], app: options.story.app, checks });
  expect(proof.checks).toMatchObject([
    { before: { passed: false, screenshot: expect.any(String) }, after: { passed: true } },
    { before: { passed: true }, after: { passed: true } },
  ]);
}, 300_000);
