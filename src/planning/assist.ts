import { bullets, code, fenced, section } from '../platform/markdown/compose.js';
import { packagePath } from '../platform/package.js';
import { oneLine } from '../platform/text.js';
import type { Plan } from '../project/plan/plan.js';
import { readRun, runIds, type ProjectFolders } from '../run/handle/locate.js';
import type { RunState } from '../run/state/state.js';
import { holdOf, statusOf } from '../run/state/status.js';

const MAX_RUNS = 15;

export async function latestRuns(place: ProjectFolders): Promise<RunState[]> {
  const runs = await Promise.all((await runIds(place)).map((id) => readRun(place, id).catch(() => undefined)));
  return runs
    .flatMap((run) => run?.state ?? [])
    .sort((a, b) => b.updatedAt - a.updatedAt)
    .slice(0, MAX_RUNS);
}

export function describeProject({ config, pipelines }: Plan, runs: RunState[]): string {
  const lines = runs.map((run) =>
    [run.id, statusOf(run), holdOf(run)?.code, oneLine(run.title, 80)].filter(Boolean).join('  '),
  );
  return section(
    '## This project',
    bullets([
      `Config: \`.harness/config.yaml\`. Its suite: ${code(config.test_command)}`,
      `Stories: ${code(config.stories_dir)}. Pipelines: ${pipelines.join(', ')}`,
      `Each run's record: ${code(config.runs_dir)}. Reports of merged stories: ${code(config.history_dir)}`,
      config.architecture_docs.length > 0 && `Architecture: ${config.architecture_docs.map(code).join(', ')}`,
      `storyrun's manual: ${code(packagePath('docs'))}. Its skills: ${code(packagePath('plugin/skills'))}`,
    ]),
    runs.length > 0 ? section('The latest runs:', fenced(lines.join('\n'))) : 'There has been no run yet.',
  );
}
