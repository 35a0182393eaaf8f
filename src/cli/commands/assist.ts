import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { UserError } from '../../core/errors.js';
import type { Plan } from '../../core/plan.js';
import { fit } from '../../core/prompt/fit.js';
import { bullets, code, fenced, section } from '../../core/prompt/markdown.js';
import { standardsSection } from '../../core/prompt/standards.js';
import type { RunState } from '../../core/run/state.js';
import { holdOf, statusOf } from '../../core/run/status.js';
import { BLANK_VALUES, withParts } from '../../core/template.js';
import { oneLine } from '../../core/text.js';
import { writeText } from '../../host/files.js';
import { packagePath } from '../../host/package.js';
import { loadRolePlan } from '../../host/project/errand.js';
import { loadRoles } from '../../host/project/roles.js';
import { type Place, findPlace, readRun, runIds } from '../runs/locate.js';
import { hasTerminal, runSession } from '../session.js';

const MAX_RUNS = 15;

async function latestRuns(place: Place): Promise<RunState[]> {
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
  const place = await findPlace();
  const { project, home } = place;
  const stages = await loadRoles(project, 'assist');
  const { plan } = await loadRolePlan(
    project,
    { id: 'assist', title: 'assist', name: 'assist', stages },
    { needsSuite: false },
  );
  const [role] = stages as [(typeof stages)[number]];
  if (!hasTerminal() && plan.config.agent.driver !== 'command') {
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
