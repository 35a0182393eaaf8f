// A contract's checks on real processes and a real browser, with no engine around them.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { besideApp, runAppChecks } from '../../src/gates/app/index.js';
import { runGates } from '../../src/gates/run.js';
import { shellJob } from '../../src/gates/trials/shell-job.js';
import { PROJECT, openGates, testFile } from '../gates/support.js';
import { isAlive } from '../support/project.js';

const PAGE = `<input id="name"><button onclick="out.textContent = 'Hello, ' + document.querySelector('#name').value">Greet</button>
<p id="out">Nobody yet</p><p hidden>Secret</p>`;

const SERVER = `import { appendFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
appendFileSync(process.env.PIDS, process.pid + '\\n');
process.on('SIGTERM', () => {});
createServer(async (request, response) => {
  if (request.url === '/') return response.setHeader('content-type', 'text/html').end(${JSON.stringify(PAGE)});
  if (request.url === '/moved') return response.writeHead(302, { location: '/' }).end();
  if (request.url === '/crash') throw new Error('Out of cheese');
  response.writeHead(201).end(request.headers['content-type'] + ' ' + (await text(request)));
}).listen(process.env.PORT, '127.0.0.1');
`;
const APP = { command: 'node server.js' };

async function open(env = {}) {
  const { repo, newContext } = await openGates({ 'server.js': SERVER, 'notes.md': 'Say hello.\n' });
  const PIDS = join(repo.dir, 'pids');
  const withEnv = () => {
    const plain = newContext();
    return { ...plain, env: { ...plain.env, PIDS, ...env } };
  };
  return {
    commit: repo.base,
    newContext: withEnv,
    run: (checks, app = APP) =>
      runAppChecks(withEnv(), { label: 'app', note: 'Checking', commit: repo.base, checks, app }),
    /** For each time that the app started, whether it still runs. */
    apps: () => readFileSync(PIDS, 'utf8').trim().split('\n').map(Number).map(isAlive),
  };
}

/** Rows of a check, whether it passes, and what its output shows. */
async function expectResults(run, rows, app = APP) {
  const { results, environment } = await run(
    rows.map(([check]) => check),
    app,
  );
  expect(results).toMatchObject(rows.map(([, passed, output]) => ({ passed, output: expect.stringMatching(output) })));
  expect(environment).toBeUndefined();
  return results;
}

it('runs commands, reads files and makes requests, and starts the app once', async () => {
  const { run, apps } = await open();
  await expectResults(run, [
    [{ command: 'echo hi', contains: 'hi' }, true, /hi\n\[exit 0\]/],
    [{ command: 'echo no >&2; exit 3' }, false, /no\n\[exit 3\]\nExpected exit 0/],
    [{ command: 'exit 3', exit_code: 3 }, true, /exit 3/],
    [{ command: 'true # bye', contains: 'bye' }, false, /Expected the text "bye"/],
    [{ file: 'notes.md', contains: ['hello'] }, true, /exists/],
    [{ file: 'notes.md', contains: 'bye' }, false, /Expected the text/],
    [{ file: 'src' }, false, /not a file/],
    [
      { request: { method: 'POST', path: '/echo', body: { a: 1 } }, contains: 'application/json {"a":1}' },
      true,
      /< 201/,
    ],
    [{ request: { path: '/echo' }, status: 200 }, false, /Expected status 200/],
    [{ request: { path: '/moved' }, status: 302 }, true, /< 302/],
    [{ command: 'echo $STORYRUN_APP_URL' }, true, /http:\/\/127\.0\.0\.1:\d+/],
  ]);
  expect(apps()).toEqual([false]);
});

it('drives a real browser, keeps a screenshot either way, and stops the app', async () => {
  const { run, apps } = await open();
  const greet = [{ fill: '#name', value: 'Ada' }, { click: 'text=Greet' }, { see: 'Hello, Ada', within: '#out' }];
  const results = await expectResults(run, [
    [{ browser: [...greet, { not_see: 'Nobody' }, { not_see: 'Secret' }], wait_seconds: 120 }, true, /Hello, Ada/],
    [{ browser: [{ see: 'Secret' }, { press: 'Tab' }], wait_seconds: 1 }, false, /"Secret"} FAILED[^]*Nobody yet/],
    [{ browser: [{ not_see: 'Nobody' }], wait_seconds: 1 }, false, /FAILED/],
  ]);
  for (const { screenshots } of results) expect(statSync(screenshots[0]).size).toBeGreaterThan(1000);
  expect(apps()).toEqual([false]);
});

it('says what an app printed when it ends or never answers, and stops it', async () => {
  const { run, apps } = await open();
  const get = (path) => ({ request: { path } });
  await expectResults(run, [[get('/crash'), false, /No reply/]]);
  await expectResults(run, [[get('/'), false, /ended \(4\)[^]*No disk\n?$/]], { command: 'echo No disk; exit 4' });
  const silent = { command: 'echo $$ >> "$PIDS"; exec sleep 600', ready_seconds: 2 };
  await expectResults(run, [[get('/'), false, /did not answer on \$PORT in 2 s/]], silent);
  expect(apps()).toEqual([false, false]);
});

it.each([
  ['missing', 'no-such-browser', /no Chromium or Chrome was found/],
  ['broken', 'false', /does not start/],
])('holds a %s browser against the machine', async (_, STORYRUN_BROWSER, message) => {
  const { run } = await open({ STORYRUN_BROWSER });
  expect((await run([{ browser: [{ see: 'Greet' }] }])).environment).toMatch(message);
});

it("keeps the app up for a judge's turn, built as the checks built it", async () => {
  const { newContext, commit, apps } = await open();
  const context = newContext();
  const checks = [{ command: 'cp server.js built.js' }, { request: { path: '/' } }];
  const judge = `node -e 'fetch(process.env.STORYRUN_APP_URL).then((reply) => console.log(reply.status))'; kill -0 $(cat "$PIDS") && exit 75`;
  const spec = await besideApp(
    context,
    { commit, app: { command: 'node built.js' }, checks },
    shellJob(context, 'worktree', judge),
  );
  const job = await context.step.job('judge', async () => spec);
  expect([job.exitCode, readFileSync(job.stdoutFile, 'utf8'), apps()]).toEqual([75, '200\n', [false]]);
});

it("holds a project's first suite against the candidate alone", async () => {
  const { repo, workspace, newContext, treeWith } = await openGates(
    { 'test/slug.test.js': '' },
    { check_commands: ['test -f lint'] },
  );
  const judge = async (files, firstSuite) => {
    const candidate = await workspace.commitTree(await treeWith(files), repo.base, 'First');
    const settings = { gates: ['suite', 'checks', 'census'], covers: [], removesTests: [], firstSuite };
    const context = newContext();
    context.config.proof_budget_seconds = 0;
    const { gates, environment } = await runGates(context, { base: repo.base, candidate }, settings as never);
    return [...gates.slice(0, 2).map(({ status }) => status), environment];
  };
  const broken = { 'test/slug.test.js': testFile("test('fails', () => assert.fail());") };
  expect(await judge({ ...PROJECT, lint: '' }, true)).toEqual(['green', 'green', undefined]);
  expect(await judge(broken, true)).toEqual(['red', 'red', undefined]);
  expect((await judge(broken, false))[2]).toMatch(/on the base too/);
});
