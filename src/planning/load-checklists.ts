import { join } from 'node:path';
import { UserError } from '../platform/errors.js';
import type { Project } from '../platform/git/types.js';
import { packagePath } from '../platform/package.js';
import { readWith } from '../platform/yaml/read.js';
import { idOf, yamlFilesIn } from '../project/pipelines/library.js';
import { readSource, diagnosticsOf } from '../project/source.js';
import { ALWAYS_ASKED, checklistSchema, type Checklist } from './checklist.js';

async function readChecklist(project: Project, path: string, taken: string[]): Promise<Checklist> {
  const source = await readSource(project, path, (text) => readWith(checklistSchema, text));
  const ids = source.value?.questions.map(({ id }) => id) ?? [];
  for (const [at, id] of ids.entries()) {
    const why = taken.includes(id) ? 'is always asked as it stands' : ids.indexOf(id) < at && 'is listed twice';
    if (why)
      source.errors.push({ line: source.lineOf(['questions', at]), message: `${id} ${why}. Choose another id.` });
  }
  if (!source.value || source.errors.length > 0) throw new UserError(diagnosticsOf(source).errors.join('\n'));
  return source.value;
}

export async function loadChecklists(project: Project): Promise<[ours: Checklist, own: Checklist]> {
  const own = (await yamlFilesIn(join(project.root, '.harness'))).find((file) => idOf(file) === 'checklist');
  return [
    await readChecklist(project, packagePath('templates/plan/checklist.yaml'), []),
    own ? await readChecklist(project, own, ALWAYS_ASKED) : { questions: [] },
  ];
}
