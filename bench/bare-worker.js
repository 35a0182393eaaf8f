// The floor of a cold start: `bare-worker.js ADDRESS` is a worker with nothing of ours but the workflows' bundle.
import { setTimeout as sleep } from 'node:timers/promises';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import { packagePath } from '../dist/platform/package.js';

Runtime.install({ logger: new DefaultLogger('ERROR') });
const connect = () => NativeConnection.connect({ address: process.argv[2] }).catch(() => sleep(20).then(connect));
const workflowBundle = { codePath: packagePath('dist/workflow-bundle.js') };
await Worker.create({ connection: await connect(), taskQueue: 'bare', workflowBundle });
process.exit();
