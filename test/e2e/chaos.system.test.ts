import { execa } from 'execa';
import { packagePath } from '../../src/platform/package.js';

it('passes a short seeded run of faults', async () => {
  // This seed's six kill the command, the worker, the server and everything, and freeze everything.
  const flags = ['--seed', '246', '--faults', '6', '--lanes', '1'];
  const { stdout, stderr, exitCode } = await execa(process.execPath, [packagePath('test/chaos/chaos.js'), ...flags], {
    env: { STORYRUN_TEMPORAL_BIN: process.env.STORYRUN_TEST_TEMPORAL_BIN },
    reject: false,
  });
  if (exitCode !== 0) throw new Error(stderr);
  expect(JSON.parse(stdout)).toMatchObject({ faults: 6, failed: [] });
}, 900_000);
