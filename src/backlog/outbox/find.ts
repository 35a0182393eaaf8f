import { UserError } from '../../platform/errors.js';
import { nearest, quoted } from '../../platform/yaml/problem.js';
import type { Item } from '../delivery.js';
import { keysIn, readItem } from './store.js';

export async function itemNamed(outbox: string, key: string): Promise<Item> {
  const item = await readItem(outbox, key);
  if (item) return item;
  const keys = await keysIn(outbox, 'briefs');
  const guess = keys.find((other) => other.startsWith(key)) ?? nearest(key, keys);
  throw new UserError(`There is no brief ${quoted(key)}.`, {
    next: `${guess ? `Did you mean ${guess}? ` : ''}\`storyrun briefs --all\` lists them.`,
  });
}
