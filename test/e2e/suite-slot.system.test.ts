import { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { waitFor } from '../platform/jobs/jobs.js';
import { until, useHome } from '../support/project.js';
import { SAMPLE_CONFIG } from '../support/sample.js';

const testHome = useHome();

it('two stories never run their suites at once, even across a crash of the worker', async () => {
  const marks = join(testHome.folder, 'marks');
  mkdirSync(marks);
  const gate = `mkdir ${marks}/busy || touch ${marks}/overlap; echo >> ${marks}/began; ${waitFor(`${marks}/go`)}`;
  const project = testHome.project({
    config: { test_command: `${gate}; rmdir ${marks}/busy; ${SAMPLE_CONFIG.test_command}` },
    stories: { 'story-002': {} },
    turns: { implementer: { blocked: 'The baseline is all that this test needs.' } },
  });
  const ids = ['story-001', 'story-002'];
  const isWaiting = (id: string) => project.events(id).some(({ message }) => message.includes('suite slot'));
  await project.cli('run', ...ids, '--detach');
  await until('a holder and a waiter', () => existsSync(join(marks, 'began')) && ids.some(isWaiting));

  process.kill((await project.cli('up', '--json')).json.worker_pid, 'SIGKILL');
  const killedAt = Date.now();
  const isTakenUp = (id: string) =>
    statSync(join(project.root, '.harness/runs', id, 'live.json')).mtimeMs > killedAt + 3000;
  await until('both steps to be taken up again', () => ids.every(isTakenUp));

  writeFileSync(join(marks, 'go'), '');
  await until('both baselines', () => project.calls('implementer').length === 2);
  expect(readdirSync(marks).sort()).toEqual(['began', 'go']);
  // The waiter finds the holder's result for the same tree.
  expect(readFileSync(join(marks, 'began'), 'utf8')).toBe('\n');
}, 180_000);
