import { randomBytes } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { z } from 'zod';
import { pipelineFaults } from '../agents/outputs/findings-faults.js';
import { findingSchema, type Finding } from '../agents/outputs/findings.js';
import { startOutbound } from '../outbound/start.js';
import { UserError, messageOf } from '../platform/errors.js';
import { say } from '../platform/terminal/output.js';
import { loadConfig } from '../project/config/load.js';
import type { Config } from '../project/config/schema.js';
import { trackerSettings } from '../project/config/tracker.js';
import { loadLibrary } from '../project/pipelines/library.js';
import { readStream } from '../project/source.js';
import { tidyPaths } from '../run/findings/identity.js';
import { withLink } from '../run/handle/engine-connection.js';
import type { ProjectFolders } from '../run/handle/locate.js';
import { shellEnv } from '../run/handle/shell.js';
import { briefOf, type Brief } from './brief.js';
import { requestSweep } from './outbox/sweep-requests.js';
import { outboxDir, queueBrief } from './outbox/store.js';

async function readFinding(file: string, pipelines: string[]): Promise<Finding> {
  const next = 'It must hold one finding as JSON: title, body, category, severity, confidence and paths.';
  const value = await readStream(createReadStream(file))
    .then((text) => (typeof text === 'string' ? (JSON.parse(text) as object) : Promise.reject(new Error(text.message))))
    .catch((cause: unknown) => Promise.reject(new UserError(`${file} cannot be read: ${messageOf(cause)}`, { next })));
  const { data, error } = findingSchema.safeParse({ ...value, about: 'surroundings' });
  const faults = data ? pipelineFaults([data], pipelines) : [z.prettifyError(error)];
  if (!data || faults.length > 0) throw new UserError(`${file}: ${faults.join('\n')}`, { next });
  return { ...data, paths: tidyPaths(data.paths) };
}

/** For commands: puts briefs in the outbox, starts their delivery, and returns their keys. */
export async function fileBriefs(
  { project, home, key }: ProjectFolders,
  config: Config,
  briefs: Brief[],
): Promise<string[]> {
  const settings = trackerSettings(config, project.root);
  const outbox = outboxDir(home.dir, key);
  const keys = await Promise.all(briefs.map((brief) => queueBrief(outbox, brief)));
  await requestSweep(outbox, settings, shellEnv());
  await withLink(home, async (link) =>
    startOutbound({ client: (await link.open()).client, home }, { kind: 'briefs', name: key }),
  ).catch((error: unknown) =>
    say(
      `The backlog item is kept, but its delivery could not be started (${messageOf(error)}); \`storyrun sync\` starts it.`,
      'yellow',
    ),
  );
  return keys;
}

/** Files a finding that a person wrote, for `briefs --add`, and returns its key. */
export async function addBrief(place: ProjectFolders, file: string): Promise<string> {
  const [{ config }, { pipelines }] = await Promise.all([loadConfig(place.project), loadLibrary(place.project)]);
  const finding = await readFinding(file, [...pipelines.keys()]);
  const origin = { id: 'by-hand', nonce: randomBytes(8).toString('hex') };
  const brief = briefOf({ id: 'F1', finding, end: { kind: 'filed', ground: 'surroundings' } }, origin, config);
  return (await fileBriefs(place, config, [brief]))[0] as string;
}
