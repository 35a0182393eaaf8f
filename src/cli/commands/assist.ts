import { isVendorAgent } from '../../project/config/schema.js';
import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { hasTerminal, runSession } from '../../planning/session.js';
import { UserError } from '../../platform/errors.js';
import { writeText } from '../../platform/files/files.js';
import { bullets, code, fenced, section } from '../../platform/markdown/compose.js';
import { packagePath } from '../../platform/package.js';
import { oneLine } from '../../platform/text.js';
import { loadRoles } from '../../project/pipelines/roles.js';
import { BLANK_VALUES, withParts } from '../../project/pipelines/template.js';
import { loadRolePlan } from '../../project/plan/load-task.js';
import type { Plan } from '../../project/plan/plan.js';
import { findProjectFolders, readRun, runIds, type ProjectFolders } from '../../run/handle/locate.js';
import type { RunState } from '../../run/state/state.js';
import { holdOf, statusOf } from '../../run/state/status.js';
import { fit } from '../../turns/prompt/fit.js';
import { standardsSection } from '../../turns/prompt/standards.js';

const MAX_RUNS = 15;

async function latestRuns(place: ProjectFolders): Promise<RunState[]> {
  const runs = await Promise.all((await runIds(place)).map((id) => readRun(place, id).catch(() => undefined)));
  return runs
    .flatMap((run) => run?.state ?? [])
    .sort((a, b) => b.updatedAt - a.updatedAt)
    .slice(0, MAX_RUNS);
}

function contextOf({ config, pipelines }: Plan, runs: RunState[]): string {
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

export default async function assist(words: string[]): Promise<number> {
  const place = await findProjectFolders();
  const { project, home } = place;
  const stages = await loadRoles(project, 'assist');
  const { plan } = await loadRolePlan(
    project,
    { id: 'assist', title: 'assist', name: 'assist', stages },
    { needsSuite: false },
  );
  const [role] = stages as [(typeof stages)[number]];
  if (!hasTerminal() && isVendorAgent(plan.config.agent)) {
    throw new UserError('assist is a conversation, and there is no terminal here.', {
      next: 'In a script, use `storyrun status --json` and `storyrun report ID --json`.',
    });
  }

  const dir = await realpath(await mkdtemp(join(tmpdir(), 'storyrun-assist-')));
  try {
    const standards = standardsSection(plan.standards, dir);
    const values = { ...BLANK_VALUES, task: contextOf(plan, await latestRuns(place)), standards: standards.text };
    const { text, files } = fit(withParts(plan.prompts, role.prompt), values, dir);
    for (const [path, content] of Object.entries({ ...standards.files, ...files })) await writeText(path, content);
    const exitCode = await runSession({
      id: 'assist',
      config: plan.config,
      role,
      cwd: project.root,
      dir,
      prompt: text,
      opening: words.join(' ').trim() || undefined,
      pluginDir: packagePath('plugin'),
      policy: {
        worktree: project.root,
        projectDir: project.root,
        writable: [],
        protected: [project.top, home.dir],
        blocked: ['.'],
        open: [plan.config.stories_dir],
        denyCommands: [],
        suiteCommands: [],
        ownCommands: ['briefs', 'doctor'],
      },
    });
    return exitCode === 0 ? 0 : 1;
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}
