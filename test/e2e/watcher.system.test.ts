import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { claudeEnv } from '../support/claude.js';
import { startModelServer } from '../support/model-server.js';
import { until, useHome } from '../support/project.js';
import { startWebhook } from '../support/webhook.js';

const home = useHome();
const STALL = { text: 'Thinking', stall: true };
const bash = (command: string, times: number) => ({ tool: 'Bash', input: { command }, times });

function addHistory(project) {
  for (const id of ['old-1', 'old-2', 'old-3']) {
    const stages = [{ stage: 'implementer', turns: 1, seconds: 1, cost_usd: 0.001, cost_complete: true }];
    const times = { started_at: '2026-01-01T00:00Z', finished_at: '2026-01-01T00:01Z', seconds: 60 };
    const report = {
      format: 1,
      id,
      title: id,
      pipeline: 'quick',
      cost_usd: 1,
      attempts: 1,
      retries: [],
      stages,
      ...times,
    };
    project.write({ [`.harness/history/${id}/report.json`]: JSON.stringify(report) });
  }
  project.commit('Add history');
}

it('warns of a turn of Claude Code that is stuck, and by config steers or stops it', async () => {
  const webhook = await startWebhook();
  const failing = bash('echo "no luck with $API_TOKEN"; exit 3', 2);
  const model = await startModelServer([failing, STALL, bash('git push', 2), { ...STALL, times: Infinity }]);
  const watcher = (action) => ({ watcher: { action, repeats: 2, denials: 2 } });
  const notify = { webhook: '${HOOK}', on: ['watcher'] };
  const project = home.project({
    config: { agent: { driver: 'claude' }, model: 'sonnet', notify, ...watcher('warn') },
  });
  Object.assign(project.env, claudeEnv({ url: model.url, home: home.env.HOME! }), {
    HOOK: webhook.url,
    API_TOKEN: 'tok_9fQ2xLm47Zr',
  });
  try {
    await project.cli('run', 'story-001', '--detach');
    await until('a notice', () => webhook.received.length === 1 && model.requests.length === 3, 180_000);
    const flag = /turn has failed 2 times in the same way at "Bash echo .*no luck with \[masked API_TOKEN\]/;
    expect(webhook.received[0].body).toMatchObject({
      event: 'watcher',
      text: expect.stringMatching(flag),
      data: { status: 'running' },
    });
    await until('the warning', () => readFileSync(join(project.record(), 'live.json'), 'utf8').includes('warnings'));
    expect((await project.cli('status', 'story-001')).stdout).toMatch(flag);

    await project.cli('pause', 'story-001', '--now');
    await until('the pause', () => project.state().steps.length === 0);
    project.configure(watcher('steer'));
    await project.cli('run', 'story-001', '--detach');
    await until(
      'the steered turn',
      () => model.requests.some(({ prompt }) => prompt.includes('What was refused stays refused')),
      180_000,
    );
    expect(model.requests.at(-1).raw).toContain('no luck with');
    expect(project.state().messages).toEqual([]);
  } finally {
    await project.cli('cancel', 'story-001');
    await model.close();
    webhook.close();
  }
  const { stdout } = await project.cli('logs', 'story-001', '--raw');
  expect(stdout).toContain('"content_block_start"');
  expect(stdout).not.toMatch(/content_block_delta|xLm47Zr/);
});

it("stops a turn that is far past its usual time, and by the CLI's own cap one far past its usual cost", async () => {
  const watcher = { action: 'stop', min_seconds: 0 };
  const project = home.project({
    config: { pipeline: 'quick', watcher },
    turns: { implementer: { waitFor: 'never' } },
  });
  addHistory(project);
  const { exitCode, json } = await project.cli('run', 'story-001', '--json');
  expect(exitCode).toBe(2);
  expect(json.reason).toEqual({
    code: 'watcher',
    message: expect.stringMatching(/stopped the implementer's turn, which has taken .*, where 1 s is usual/),
  });
  expect(project.state().turns).toMatchObject([{ stage: 'implementer', ending: 'needs-person' }]);

  const model = await startModelServer([bash('true', Infinity)]);
  project.configure({ agent: { driver: 'claude' }, model: 'sonnet', watcher: { action: 'stop', min_cost_usd: 0 } });
  Object.assign(project.env, claudeEnv({ url: model.url, home: home.env.HOME! }));
  const costly = await project.cli('run', 'story-001', '--json').finally(() => model.close());
  expect(costly.json.reason).toEqual({ code: 'watcher', message: expect.stringContaining('which has cost') });
  expect(model.requests.length).toBeLessThan(4);
});
