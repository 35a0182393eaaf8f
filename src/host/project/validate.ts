import { configSchema } from '../../core/config.js';
import { UserError, messageOf } from '../../core/errors.js';
import type { Project } from '../git/types.js';
import { checkConfig } from './config.js';
import { everyPipeline } from './library.js';
import { checkPlan } from './plan.js';
import { type Remarks, together } from './source.js';
import { findStory, listStories } from './stories.js';

export interface Validation extends Remarks {
  file: string;
  /** For a story: whether `run` would take it, which needs a good config and pipeline too. */
  ok: boolean;
  story: unknown;
}

const entry = (file: string, { errors, warnings }: Remarks, story: unknown = null): Validation => ({
  file,
  ok: errors.length === 0,
  errors,
  warnings,
  story,
});

/** One entry for each story named, or for all. The config gets its own only for what no story's entry shows. */
export async function validateProject(project: Project, names: string[]): Promise<Validation[]> {
  const settings = await checkConfig(project);
  const where = settings.config ?? { stories_dir: configSchema.shape.stories_dir.parse(undefined) };
  const notes = { errors: [], warnings: settings.warnings };
  const entries: Validation[] = [];
  for (const name of names.length > 0 ? names : await listStories(project, where)) {
    try {
      const check = await checkPlan(project, settings, names.length > 0 ? await findStory(project, where, name) : name);
      entries.push(entry(check.file, together(notes, check), check.asWritten));
    } catch (error) {
      if (!(error instanceof UserError)) throw error;
      entries.push(entry(name, together(settings, { errors: [messageOf(error)], warnings: [] })));
    }
  }
  if (names.length > 0) return entries;

  const shown = new Set(entries.flatMap(({ errors, warnings }) => [...errors, ...warnings]));
  const all = together(settings, ...(await everyPipeline(settings.library)));
  const unseen = (remarks: string[]): string[] => remarks.filter((remark) => !shown.has(remark));
  const rest = { errors: unseen(all.errors), warnings: unseen(all.warnings) };
  return rest.errors.length + rest.warnings.length > 0 ? [...entries, entry(settings.file, rest)] : entries;
}
