// Closes a brief once the story that was planned from it is merged.
import { join } from 'node:path';
import { unlessDamaged } from '../platform/files/stored.js';
import { branchStatusesOf } from '../run/branch/branch-status.js';
import { readState } from '../run/folder/store.js';
import { closeBrief, keysIn, outboxDir, readBrief, readFrom, readItem, removeFrom, writeTo } from './outbox/store.js';

/** A merge tells nobody, so the outbox keeps the short list of stories to ask git about. */
export async function noteFix(outbox: string, key: string | undefined, story: string): Promise<void> {
  if (!key || !(await unlessDamaged(readBrief(outbox, key)))) return;
  const { stories = [] } = (await unlessDamaged(readFrom(outbox, 'fixes', key))) ?? {};
  if (!stories.includes(story)) await writeTo(outbox, 'fixes', key, { format: 1, stories: [...stories, story] });
}

/** `merged` is a story that the forge shows as merged, which the person may not have pulled yet. */
export async function closeFixedBriefs(homeDir: string, project: string, merged?: string): Promise<void> {
  const outbox = outboxDir(homeDir, project);
  async function isMerged(story: string): Promise<boolean> {
    const state = await readState(join(homeDir, 'runs', project, story)).catch(() => undefined);
    return story === merged || Boolean(state && (await branchStatusesOf(homeDir, [state]))[0]?.merged);
  }
  for (const key of await keysIn(outbox, 'fixes')) {
    const { stories = [] } = (await unlessDamaged(readFrom(outbox, 'fixes', key))) ?? {};
    if (!(await Promise.all(stories.map(isMerged))).includes(true)) continue;
    const item = await unlessDamaged(readItem(outbox, key));
    if (item && !item.closure) await closeBrief(outbox, item, 'story');
    await removeFrom(outbox, 'fixes', key);
  }
}
