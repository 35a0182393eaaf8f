import type { Plan } from './plan/plan.js';
import { UserError, messageOf } from '../platform/errors.js';
import { Git } from '../platform/git/command.js';
import type { Project } from '../platform/git/types.js';
import { quoted } from '../platform/yaml/problem.js';
import { checkConfig, type ConfigCheck } from './config/load.js';
import { configSchema } from './config/schema.js';
import { everyPipeline } from './pipelines/library.js';
import type { KnownGate } from './pipelines/schema.js';
import { checkPlan } from './plan/load.js';
import { mergeDiagnostics, type Diagnostics } from './source.js';
import { findStory, listStories } from './stories/find.js';

export interface Validation extends Diagnostics {
  file: string;
  /** For a story: whether it is valid, which needs a good config and pipeline too. */
  ok: boolean;
  story: unknown;
}

const entry = (file: string, { errors, warnings }: Diagnostics, story: unknown = null): Validation => ({
  file,
  ok: errors.length === 0,
  errors,
  warnings,
  story,
});

/** A missing base branch is only a warning, because a shallow clone may lack it and `--base` can replace it. */
async function missingBase({ top }: Project, { config, file }: ConfigCheck): Promise<string[]> {
  const base = config?.base_branch;
  if (base === undefined || (await Git.at(top).commitAt(base))) return [];
  return [`${file}: base_branch is ${quoted(base)}, which this clone does not have. Correct it, or fetch it.`];
}

/**
 * Returns one entry for each story named, or for all stories. The config gets its own entry only for problems that no
 * story's entry shows. `lacking` lists what this machine lacks to run a story. That is only a warning, since the
 * files may be checked on another machine than the one that runs them.
 */
export async function validateProject(
  project: Project,
  names: string[],
  gates: KnownGate[],
  lacking?: (plan: Plan) => Promise<string[]>,
): Promise<Validation[]> {
  const settings = await checkConfig(project, { gates });
  settings.warnings.push(...(await missingBase(project, settings)));
  const where = settings.config ?? { stories_dir: configSchema.shape.stories_dir.parse(undefined) };
  const notes = { errors: [], warnings: settings.warnings };
  const entries: Validation[] = [];
  for (const name of names.length > 0 ? names : await listStories(project, where)) {
    try {
      const check = await checkPlan(project, settings, names.length > 0 ? await findStory(project, where, name) : name);
      const machine = { errors: [], warnings: (check.plan && (await lacking?.(check.plan))) ?? [] };
      entries.push(entry(check.file, mergeDiagnostics(notes, check, machine), check.asWritten));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      entries.push(entry(name, mergeDiagnostics(settings, { errors: [messageOf(error)], warnings: [] })));
    }
  }
  if (names.length > 0) return entries;

  const shown = new Set(entries.flatMap(({ errors, warnings }) => [...errors, ...warnings]));
  const all = mergeDiagnostics(settings, ...(await everyPipeline(settings.library)));
  const unseen = (remarks: string[]): string[] => remarks.filter((remark) => !shown.has(remark));
  const rest = { errors: unseen(all.errors), warnings: unseen(all.warnings) };
  return rest.errors.length + rest.warnings.length > 0 ? [...entries, entry(settings.file, rest)] : entries;
}
