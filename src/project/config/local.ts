// Reads .harness/config.local.yaml, which holds one person's agent, model and caps, and stays out of git.
import { writeFile } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { z } from 'zod';
import { Git } from '../../platform/git/command.js';
import type { Project } from '../../platform/git/types.js';
import { oneLine } from '../../platform/text.js';
import { nameOf, type Reading } from '../../platform/yaml/problem.js';
import { readWith } from '../../platform/yaml/read.js';
import { readSource, type Source } from '../source.js';
import { OWN_KEYS, OWN_STAGE_KEYS, type Origin, type Overrides } from './overrides.js';
import { agentFaults } from './read.js';
import { configSchema, stageSettingsSchema } from './schema.js';

export const LOCAL_CONFIG = '.harness/config.local.yaml';
/** The line for .harness/.gitignore. */
export const IGNORE_LOCAL_CONFIG = '/config.local.*\n';

/** The project's other keys are read too, so that they get a better error than "unknown key". */
const only = (shape: z.ZodRawShape, keys: readonly string[]): z.ZodObject =>
  z.strictObject(
    Object.fromEntries(
      Object.entries(shape).map(([key, type]) => [key, z.optional(keys.includes(key) ? type : z.unknown())]),
    ),
  );

const localSchema = only(configSchema.shape, OWN_KEYS).extend({
  stages: z.record(z.string(), only(stageSettingsSchema.shape, OWN_STAGE_KEYS)).optional(),
});

export function readLocalConfig(text: string): Reading<Overrides> {
  const reading = readWith(localSchema, /^\s*[^#\s]/m.test(text) ? text : 'stages: {}');
  if (!reading.value) return { ...reading, value: undefined };
  // The schema fills in defaults, which must not replace the project's values.
  const written = Object.entries(reading.value).filter(([key]) => key in (reading.asWritten as object));
  const value = Object.fromEntries(written) as Overrides;
  const faults = [...agentFaults(value)];
  const refuseOthers = (settings: object, allowed: readonly string[], above: string[]): void => {
    const message = `only the project's config.yaml may set this. Here you may set: ${allowed.join(', ')}.`;
    for (const key of Object.keys(settings))
      if (!allowed.includes(key)) faults.push({ path: [...above, key], message });
  };
  refuseOthers(value, [...OWN_KEYS, 'stages'], []);
  for (const [name, stage] of Object.entries(value.stages ?? {})) refuseOthers(stage, OWN_STAGE_KEYS, ['stages', name]);
  for (const { path, message } of faults)
    reading.errors.push({ line: reading.lineOf(path), message: `${nameOf(path)}: ${message}` });
  // As in the project's config, an agent's own model comes first.
  if (value.agent?.model) value.model = value.agent.model;
  return { ...reading, value: reading.errors.length > 0 ? undefined : value };
}

/** A project that was set up before `init` ignored the file gets a .gitignore that ignores itself too. */
async function keepOutOfGit(path: string, { errors, warnings, file }: Source<unknown>): Promise<void> {
  const [folder, name] = [dirname(path), basename(path)];
  const git = Git.at(folder);
  if (await git.ask(['ls-files', '--', name])) {
    const message = `This file is one person's own, and git tracks it. Run \`git rm --cached ${file}\`.`;
    return void errors.push({ line: 1, message });
  }
  if (!(await git.ask(['ls-files', '--others', '--exclude-standard', '--', name]))) return;
  await writeFile(join(folder, '.gitignore'), `/.gitignore\n${IGNORE_LOCAL_CONFIG}`, { flag: 'wx' }).catch(() =>
    warnings.push({ line: 1, message: `git does not ignore this file. Add ${name} to .harness/.gitignore.` }),
  );
}

export async function loadLocalConfig(project: Project, path: string): Promise<Source<Overrides>> {
  const source = await readSource(project, path, readLocalConfig);
  await keepOutOfGit(path, source);
  return source;
}

/** Of an agent only the driver is shown, since its command may hold a key. */
export function originsOf({ stages = {}, ...rest }: Overrides, from: string): Origin[] {
  const listed = (settings: object, prefix: string): Origin[] =>
    Object.entries(settings).map(([key, value]: [string, unknown]) => {
      const shown = key.endsWith('agent') ? (value as { driver: string }).driver : value;
      return { key: prefix + key, value: oneLine(typeof shown === 'string' ? shown : JSON.stringify(shown)), from };
    });
  return [...listed(rest, ''), ...Object.entries(stages).flatMap(([name, stage]) => listed(stage, `stages.${name}.`))];
}
