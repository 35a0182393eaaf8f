import { readFile } from 'node:fs/promises';
import { z } from 'zod';
import type { Home } from '../platform/home.js';
import { KeyedMutex } from '../platform/keyed-mutex.js';
import { packagePath } from '../platform/package.js';
import type { PoolRun, PoolView } from '../pool/client/states.js';
import { isPooled } from '../pool/names.js';
import { listHomeRuns } from '../run/folder/list.js';
import { readState, runDirOf } from '../run/folder/store.js';
import type { RunState } from '../run/state/state.js';
import { ACTION_NAMES, act } from './actions.js';
import { backlogOf } from './backlog.js';
import { commentSchema, saveComment } from './comments.js';
import { detailOf } from './detail.js';
import { diffOf } from './diff.js';
import { Logs } from './logs.js';
import { overviewOf } from './overview.js';
import { NO_POOL, withPool } from './pool.js';
import { projectsOf } from './projects.js';
import { content, json, refusal, type Reply } from './reply.js';
import { readScreenshot } from './screenshots.js';
import { trendsOf } from './trends.js';

export interface DashboardOptions {
  pool?: () => Promise<PoolView>;
  readOnly?: boolean;
}

export interface Router {
  get(path: string, query: URLSearchParams): Promise<Reply>;
  post(path: string, body: unknown): Promise<Reply>;
}

const RUN_PATH = /^\/api\/runs\/([^/]+\/[^/]+)(.*)$/;
const NOTHING = refusal(404, 'There is nothing at this address.');
const noRun = (key: string): Reply => refusal(404, `This engine has no run ${key.split('/')[1]}.`);

const actionSchema = z.object({ name: z.enum(ACTION_NAMES), text: z.string().default('') });

const ICON =
  '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 24 24"><rect width="24" height="24" rx="6" fill="#4f5bd5"/>' +
  '<path d="M6 7.5h5M9.5 12h5M13 16.5h5" stroke="#fff" stroke-width="2.6" stroke-linecap="round"/></svg>';

const shell = (token: string): string => `<!doctype html>
<html lang="en">
  <meta charset="utf-8" />
  <meta name="viewport" content="width=device-width, initial-scale=1" />
  <title>storyrun</title>
  <link rel="icon" href="/icon.svg?token=${token}" />
  <link rel="stylesheet" href="/page.css?token=${token}" />
  <script type="module" src="/page.js?token=${token}"></script>
  <body>
    <noscript>The dashboard needs JavaScript. <code>storyrun status</code> shows the runs in a terminal.</noscript>
  </body>
</html>
`;

/**
 * A request's path is only matched against these patterns. It is never decoded, and only a screenshot's path names a
 * file.
 */
export async function routes(
  home: Home,
  token: string,
  { pool = async (): Promise<PoolView> => NO_POOL, readOnly }: DashboardOptions,
): Promise<Router> {
  const bundled = (type: string): Promise<Buffer> => readFile(packagePath(`dist/dashboard-page.${type}`));
  const files = new Map([
    ['/', content('text/html; charset=utf-8', shell(token))],
    ['/icon.svg', content('image/svg+xml', ICON)],
    ['/page.js', content('text/javascript; charset=utf-8', await bundled('js'))],
    ['/page.css', content('text/css; charset=utf-8', await bundled('css'))],
  ]);
  const logs = new Logs();
  const locks = new KeyedMutex();

  async function findRun(key: string): Promise<{ state?: RunState; remote?: PoolRun }> {
    const dir = runDirOf(home.dir, key);
    const remote = isPooled(key) ? (await pool()).runs.find((run) => run.state.workflowId === key) : undefined;
    return { state: remote?.state ?? (dir ? await readState(dir) : undefined), remote };
  }

  async function change(key: string, part: string, body: unknown): Promise<Reply> {
    const { state } = await findRun(key);
    if (!state) return noRun(key);
    if (part === '/comments') return saveComment(home, state, commentSchema.parse(body)).then(() => json({}));
    if (part !== '/actions') return NOTHING;
    const { name, text } = actionSchema.parse(body);
    return json(await act(home, state, name, text));
  }

  async function ofRun(key: string, part: string, query: URLSearchParams): Promise<Reply | undefined> {
    const { state, remote } = await findRun(key);
    if (!state) return noRun(key);
    if (part === '') return json(await detailOf(state, home, { pool: remote && [remote], readOnly }));
    if (part === '/log') return json(await logs.read(state, query.get('reading'), Number(query.get('from'))));
    if (part === '/diff') return json(await diffOf(state, remote?.work));
    const image = part.startsWith('/screenshots/') && (await readScreenshot(state, part.replace('/screenshots/', '')));
    return image ? content('image/png', image) : undefined;
  }

  async function ofProject(key: string, part: string): Promise<Reply> {
    const project = projectsOf(withPool(listHomeRuns(home.dir), await pool())).find((one) => one.key === key);
    if (!project) return refusal(404, 'This engine has no such project.');
    return json(part === 'trends' ? await trendsOf(project, home) : await backlogOf(project, home));
  }

  async function find(path: string, query: URLSearchParams): Promise<Reply | undefined> {
    if (path === '/api/overview') return json(await overviewOf(home, await pool()));
    const [, run, part = ''] = RUN_PATH.exec(path) ?? [];
    if (run) return ofRun(run, part, query);
    const [, project, view = ''] = /^\/api\/projects\/([^/]+)\/(trends|backlog)$/.exec(path) ?? [];
    return project ? ofProject(project, view) : files.get(path);
  }

  return {
    get: async (path, query) => (await find(path, query)) ?? NOTHING,
    async post(path, body) {
      const [, run, part = ''] = RUN_PATH.exec(path) ?? [];
      // A run takes one change at a time, or a comment that came during a `reopen` would be removed unsent.
      return run ? locks.runExclusive(run, () => change(run, part, body)) : NOTHING;
    },
  };
}
