import { sendNotice } from '../notifications/deliver.js';
import { unlessDamaged } from '../platform/files/stored.js';
import type { EngineAccess } from '../platform/temporal/access.js';
import { readEnv, readPlan } from '../run/folder/store.js';
import type { Batch } from '../run/limits/batch.js';
import { statesOf } from '../run/limits/store.js';
import { renderDigest } from './digest.js';
import { readDigest } from './read-digest.js';

/**
 * Sends the digest of a batch that has ended. It uses the settings and environment of the latest run that still has an
 * environment, since a completed run deletes its own.
 */
export async function announceDigest(engine: EngineAccess, project: string, batch: Batch): Promise<void> {
  const { home } = engine;
  if (batch.runs.length + (batch.leftOut?.length ?? 0) < 2) return;
  const states = await statesOf(home.dir, project, batch);
  const senders = await Promise.all(
    states
      .toSorted((a, b) => b.updatedAt - a.updatedAt)
      .map(async (run) => ({ run, env: (await unlessDamaged(readEnv(run.where.dir))) ?? {} })),
  );
  const sender = senders.find(({ env }) => Object.keys(env).length > 0) ?? senders[0];
  if (!sender) return;
  const { run, env } = sender;
  const { dir, root, record } = run.where;
  const [digest, { config }] = await Promise.all([readDigest(home.dir, batch, states), readPlan(dir, run.plan)]);
  const title = `${batch.id}: ${digest.headline}`;
  const text = renderDigest(digest).slice(title.length).trim();
  const key = `${project} ${batch.id} ${batch.startedAt}`;
  await sendNotice(engine, { key, event: 'digest', title, text, data: digest }, { config, env, root, record });
}
