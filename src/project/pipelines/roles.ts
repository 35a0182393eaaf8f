import { join } from 'node:path';
import { z } from 'zod';
import type { Project } from '../../platform/git/types.js';
import { packagePath } from '../../platform/package.js';
import { readWith } from '../../platform/yaml/read.js';
import { diagnosticsOf, readSource, refusal, type Source } from '../source.js';
import { idOf, yamlFilesIn } from './library.js';
import { stageSchema, type Stage } from './schema.js';

const rolesSchema = z.strictObject({ stages: z.array(stageSchema.omit({ beside: true })).min(1) });

/**
 * Reads the roles, by group. A role is a stage that belongs to a command such as `plan`, and not to a pipeline. A
 * project's file replaces the built-in file of the same name.
 */
export async function readRoles(project: Project, only?: string): Promise<Map<string, Source<{ stages: Stage[] }>>> {
  const groups = new Map<string, Source<{ stages: Stage[] }>>();
  for (const folder of [packagePath('pipelines/roles'), join(project.root, '.harness/pipelines/roles')]) {
    for (const path of (await yamlFilesIn(folder)).filter((file) => !only || idOf(file) === only))
      groups.set(idOf(path), await readSource(project, path, (text) => readWith(rolesSchema, text)));
  }
  return groups;
}

export async function loadRoles(project: Project, group: string): Promise<Stage[]> {
  const source = (await readRoles(project, group)).get(group);
  if (!source) throw new Error(`storyrun has no roles named ${group}.`);
  if (!source.value || source.errors.length > 0) throw refusal(diagnosticsOf(source).errors);
  return source.value.stages;
}
