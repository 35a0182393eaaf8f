// A run that is open during an upgrade is replayed by the new workflow code. If this fails, that code would strand it.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { packagePath } from '../../src/host/package.js';

const folder = packagePath('test/fixtures/histories');
const recorded = readdirSync(folder).map((name) => ({ name, text: readFileSync(join(folder, name), 'utf8') }));
const bundle = readFileSync(packagePath('dist/workflow-bundle.js'), 'utf8');

async function failuresOf(code: string) {
  // Not in `beforeAll`: a runtime that no worker has used keeps the process alive.
  Runtime.install({
    logger: new DefaultLogger('ERROR', () => {}),
    telemetryOptions: { logging: { forward: {}, filter: 'OFF' } },
  });
  const histories = recorded.map(({ name, text }) => ({ workflowId: name, history: JSON.parse(text) }));
  const failures = {};
  for await (const { workflowId, error } of Worker.runReplayHistories({ workflowBundle: { code } }, histories))
    failures[workflowId] = error?.name;
  return failures;
}
const each = (outcome) => Object.fromEntries(recorded.map(({ name }) => [name, outcome]));

it('replays the histories of paused, escalated, cancelled, completed and pooled runs', async () => {
  const kinds = new Set(recorded.map(({ name }) => /(\w+)\.json$/.exec(name)[1]));
  expect([...kinds].sort()).toEqual(['cancelled', 'completed', 'escalated', 'paused', 'pooled']);
  expect(await failuresOf(bundle)).toStrictEqual(each(undefined));
});

it('fails for workflow code that asks for one more activity', async () => {
  const changed = bundle.replaceAll('steps.startDue();', 'await steps.listen([]); steps.startDue();');
  expect(changed === bundle).toBe(false);
  expect(await failuresOf(changed)).toEqual(each('DeterminismViolationError'));
});

it('holds no path, host name or process id', () => {
  const revealing = /\d+@|(?<!\w)\/(tmp|home|Users|var|private)\//;
  const opened = (text) => text.replace(/"data":"([^"]*)"/g, (_all, data) => Buffer.from(data, 'base64').toString());
  expect(opened(`"data":"${Buffer.from('/tmp/x').toString('base64')}"`)).toMatch(revealing);
  for (const { text } of recorded) expect(revealing.exec(opened(text))?.[0]).toBeUndefined();
});
