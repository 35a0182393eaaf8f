import { mkdtemp, realpath, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describeProject, latestRuns } from '../../planning/assist.js';
import { hasTerminal, runSession } from '../../planning/session.js';
import { UserError } from '../../platform/errors.js';
import { writeText } from '../../platform/files/files.js';
import { packagePath } from '../../platform/package.js';
import { isVendorAgent } from '../../project/config/schema.js';
import { loadRoles } from '../../project/pipelines/roles.js';
import { BLANK_VALUES, withParts } from '../../project/pipelines/template.js';
import { loadRolePlan } from '../../project/plan/load-task.js';
import { findProjectFolders } from '../../run/handle/locate.js';
import { fit } from '../../turns/prompt/fit.js';
import { standardsSection } from '../../turns/prompt/standards.js';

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
    const values = { ...BLANK_VALUES, task: describeProject(plan, await latestRuns(place)), standards: standards.text };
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
