// Part of npm run record:histories. Keeps one history of each workflow that is not a story's.
import { appendFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { within } from '../../dist/host/jobs/family.js';
import { provideServerBinary } from '../../dist/worker/binary.js';
import { runningEngine } from '../../dist/worker/engine.js';
import { progressOn } from '../../dist/worker/progress.js';
import { killAll } from '../chaos/faults.js';
import { STORY, Scene } from '../chaos/scene.js';
import { keep } from './keep.js';

const TYPES = ['build', 'sprint', 'errand', 'suiteSlot', 'sweep', 'scheduled', 'pullRequest'];

const scene = new Scene((await provideServerBinary(process.env, progressOn(process.stderr))).path);

async function firstOf(client, type) {
  for await (const { workflowId, runId } of client.workflow.list({ query: `WorkflowType = '${type}'` }))
    return client.workflow.getHandle(workflowId, runId);
  throw new Error(`No ${type} workflow ran; see ${scene.folder}/cli.log.`);
}

const findingFile = join(scene.folder, 'finding.json');
const words = { title: 'An empty title gives an empty slug', body: 'It should be refused.', paths: ['src/slug.js'] };
writeFileSync(findingFile, JSON.stringify({ ...words, category: 'robustness', severity: 1, confidence: 'high' }));
appendFileSync(join(scene.root, '.harness/config.yaml'), 'pull_request: true\n');
scene.git('commit', '--quiet', '--all', '--message', 'Ask for pull requests');
try {
  await scene.runToExit(0, 'run', STORY, '--at', '5s');
  await within(600_000, () => scene.state()?.published);
  await scene.runToExit(0, 'inspect');
  await scene.runToExit(0, 'briefs', '--add', findingFile);
  await scene.runToExit(0, 'demo', '--build');

  const connection = await Connection.connect({ address: runningEngine(scene.home).address });
  const client = new Client({ connection });
  for (const type of TYPES) await keep(await firstOf(client, type), type, scene.folder);
  await connection.close();
} finally {
  await killAll(scene);
}
rmSync(scene.folder, { recursive: true });
