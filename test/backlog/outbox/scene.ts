import { mkdirSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { briefOf } from '../../../src/backlog/brief.js';
import { briefJson } from '../../../src/backlog/describe.js';
import { requestSweep } from '../../../src/backlog/outbox/sweep-requests.js';
import { queueBrief, readItem } from '../../../src/backlog/outbox/store.js';
import { sweep } from '../../../src/backlog/sweep.js';
import { configSchema } from '../../../src/project/config/schema.js';
import { trackerSettings } from '../../../src/project/config/tracker.js';

const folders: string[] = [];
afterAll(() => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));

const PACE = { writeGapMs: 0, readRetries: 2, retryWaitMs: 0 };

/** A project and its outbox, with no engine. */
export function scene(values = {}, env = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'storyrun-outbox-')));
  folders.push(folder);
  const [root, outbox] = [join(folder, 'shop'), join(folder, 'outbox')];
  mkdirSync(join(root, '.harness'), { recursive: true });
  const config = configSchema.parse({ test_command: 'true', ...values });
  const settings = trackerSettings(config, root);
  let runs = 0;
  const brief = (title, body = 'It breaks.') => {
    const finding = { title, body, category: 'correctness', severity: 2, confidence: 'high', paths: ['src/a.js'] };
    const end = { kind: 'filed', ground: 'surroundings' };
    return briefOf({ id: 'F1', finding, end }, { id: 'story-001', nonce: `n${++runs}` }, config);
  };
  const timer = () => sweep(outbox, { startedAt: Date.now(), waitMs: settings.retryMs }, PACE);
  const order = (askedAt) => requestSweep(outbox, settings, env, askedAt).then(timer);
  return {
    ...{ root, outbox, settings, env, brief },
    queue: (title, body?) => queueBrief(outbox, brief(title, body)),
    /** As after filing, at a further attempt, and at `sync`. */
    poke: () => order(0),
    timer,
    sync: () => new Promise((resolve) => setTimeout(resolve, 2)).then(() => order(Date.now())),
    shown: async (key) => briefJson(await readItem(outbox, key)),
  };
}
