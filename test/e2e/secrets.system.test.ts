import { existsSync, readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { until, useHome } from '../support/project.js';
import { startWebhook } from '../support/webhook.js';

const home = useHome();
const TOKEN = 'tok_9fQ2"xLm47Zr';
const FROM_FILE = 'dotenv-5Hq81LpW';
const TELLING = /xLm47Zr|5Hq81LpW|T0K3N/;

const filesWith = (pattern, folder) =>
  readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => join(entry.path, entry.name))
    .filter((path) => pattern.test(readFileSync(path, 'latin1')));

it('keeps secrets out of all that a run stores, shows, sends and commits, and tells of its escalation and its end', async () => {
  const webhook = await startWebhook();
  const project = home.project({
    files: { '.gitignore': '.env\njunit.xml\n' },
    config: {
      pipeline: 'quick',
      max_retries: 0,
      copy_files: ['.env'],
      check_commands: ['echo "checking with $API_TOKEN"'],
      notify: { webhook: '${HOOK}', timeout_seconds: 200 },
      // It hangs until the run has gone on without it.
      notify_command: 'tr -d "\\n" >> ../told; echo >> ../told; until [ -e ../go ]; do sleep 0.2; done',
    },
    turns: {
      implementer: [
        {
          write: { 'src/key.js': `export const key = '${TOKEN}';\n` },
          say: `\x1b]0;title\x07\x9b2J I found ${TOKEN}, ${JSON.stringify(TOKEN)} and ${FROM_FILE}`,
          stderr: TOKEN,
          outputs: { 'summary.md': `I used ${TOKEN}.` },
        },
        { write: { 'src/key.js': null }, outputs: { 'summary.md': `I no longer use ${TOKEN}.` } },
      ],
    },
  });
  project.write({ '.env': `DB_PASSWORD=${FROM_FILE}\n` });
  Object.assign(project.env, { API_TOKEN: TOKEN, HOOK: webhook.url });

  const refused = await project.cli('run', '-m', `Log in with ${TOKEN}`);
  expect(refused).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('holds the value of API_TOKEN') });

  const first = await project.cli('run', 'story-001');
  expect(first).toMatchObject({ exitCode: 2, stderr: expect.stringContaining('The commit gate is red') });
  expect(project.calls('verifier')[0].prompt).toContain('src/key.js holds the value of API_TOKEN');
  expect(project.git('diff', '--name-only', 'main', 'story/story-001').split('\n')).toEqual(
    expect.arrayContaining(['src/slug.js']),
  );
  expect(project.git('log', '--all', '-p')).not.toMatch(TELLING);
  const diff = await project.cli('diff', 'story-001');
  expect(diff.stdout).toContain("+export const key = '[masked API_TOKEN]';");
  // The control: the search finds the value where it has to be.
  expect(filesWith(TELLING, home.dir).map((path) => path.split('/').at(-1))).toEqual(
    expect.arrayContaining(['env.json', 'key.js']),
  );

  await project.cli('steer', 'story-001', `Remove ${TOKEN}`);
  const second = await project.cli('run', 'story-001', '--json');
  expect(second.json.status).toBe('completed');

  const toldFile = join(project.root, '../told');
  const told = () => (existsSync(toldFile) ? readFileSync(toldFile, 'utf8').split('\n').slice(0, -1) : []);
  await until('two notices', () => told().length === 2 && webhook.received.length === 2);
  // The next worker finds both commands still running, and sends nothing again.
  const pending = join(home.dir, 'notices/pending');
  await until('both answers', () => readdirSync(pending).every((id) => existsSync(join(pending, id, 'webhook.json'))));
  process.kill((await project.cli('up', '--json')).json.worker_pid, 'SIGKILL');
  project.write({ '../go': '' });
  await until('the notices to end', () => readdirSync(pending).length === 0);
  webhook.close();
  expect(told().map((line) => JSON.parse(line))).toEqual([
    expect.objectContaining({ status: 'escalated' }),
    second.json,
  ]);
  expect(webhook.received.map(({ body }) => body.title)).toEqual(['story-001 needs you', 'story-001 is completed']);

  const raw = await project.cli('logs', 'story-001', '--raw', '--stage', 'implementer');
  expect(raw.stdout).toContain(
    '\\u001b]0;title\\u0007\\u009b2J I found [masked API_TOKEN], "[masked API_TOKEN]" and [masked DB_PASSWORD]\n{"cost_usd":0.25}\n',
  );
  const history = project.git('log', '--all', '-p');
  expect(history).toMatch(/I no longer use \\?\[masked API\\?_TOKEN/);
  const prompts = project.calls().map(({ prompt }) => prompt);
  expect(JSON.stringify([first, second, diff, history, prompts, webhook.received.map(({ body }) => body)])).not.toMatch(
    TELLING,
  );
  expect(filesWith(TELLING, project.record())).toEqual([]);
  expect(filesWith(TELLING, home.dir).filter((path) => !path.endsWith('/.env'))).toEqual([]);
});
