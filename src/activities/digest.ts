import type { Batch } from '../core/batch/batch.js';
import { renderDigest } from '../core/batch/digest.js';
import type { Home } from '../host/home.js';
import { readDigest, statesOf } from '../host/runs/digest.js';
import { readEnv, readPlan } from '../host/runs/store.js';
import { sendNotice } from './notices.js';

/** With the settings and the environment of the run that stopped last, which still has both. */
export async function announceDigest(home: Home, project: string, batch: Batch): Promise<void> {
  const states = await statesOf(home.dir, project, batch);
  const last = states.toSorted((a, b) => a.updatedAt - b.updatedAt).at(-1);
  if (!last || batch.runs.length < 2) return;
  const { dir, root } = last.where;
  const [digest, { config }, env] = await Promise.all([
    readDigest(batch, states),
    readPlan(dir, last.plan),
    readEnv(dir),
  ]);
  const title = `${batch.id}: ${digest.headline}`;
  const text = renderDigest(digest).slice(title.length).trim();
  const key = `${project} ${batch.id} ${batch.startedAt}`;
  await sendNotice(home, { key, event: 'digest', title, text, data: digest }, { config, env, root });
}
