import type { ForgeKind } from '../project/config/forge.js';
import type { Forge, ForgeAccess, RemoteAddress, Repository } from './forge.js';
import { gitea } from './gitea/index.js';
import { github } from './github/index.js';
import { readRemoteAddress } from './remote-address.js';

/** Every forge, by its name in `forge.kind`. With no name given, the first one that hosts `origin` is used. */
const FORGES: Record<ForgeKind, Forge> = { github, gitea };

/** If no forge claims the remote, GitHub is returned, whose error says what to configure. */
async function forgeOf(access: ForgeAccess, origin: RemoteAddress | undefined): Promise<Forge> {
  if (access.settings.kind) return FORGES[access.settings.kind];
  for (const forge of Object.values(FORGES)) if (origin && (await forge.hosts(origin, access))) return forge;
  return github;
}

export async function openRepository(access: ForgeAccess): Promise<Repository> {
  // The project's folder may be gone while its briefs are still being delivered.
  const origin = await readRemoteAddress(access.settings.root).catch(() => undefined);
  return (await forgeOf(access, origin)).open(access, origin);
}
