import type { Forge, ForgeSettings } from './forge.js';
import { github } from './github/index.js';
import { readRemoteAddress } from './remote-address.js';

/** Every forge. The first one that hosts the project is used. */
const FORGES: Forge[] = [github];

/** Chooses by the address of `origin`. If no forge claims it, GitHub is returned, whose error says what to configure. */
export async function forgeFor(settings: ForgeSettings): Promise<Forge> {
  // The project's folder may be gone while its briefs are still being delivered.
  const origin = await readRemoteAddress(settings.root).catch(() => undefined);
  return FORGES.find((forge) => forge.hosts(origin, settings)) ?? github;
}
