import { describeOrigins } from '../../project/config/overrides.js';
import { missingBrowser } from '../../gates/app/find-browser.js';
import { readFile } from 'node:fs/promises';
import { join, relative } from 'node:path';
import { checkLoginInSandbox } from '../../agents/login-in-sandbox.js';
import { UserError } from '../../platform/errors.js';
import { readTextIfExists } from '../../platform/files/files.js';
import { missingTools, resolveBase, uncommittedPaths } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { packagePath } from '../../platform/package.js';
import { pathMatcher } from '../../platform/files/patterns.js';
import type { Env } from '../../platform/processes/variables.js';
import { checkSandbox } from '../../platform/sandbox/check.js';
import { say } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import type { ConfigCheck } from '../../project/config/load.js';
import type { AgentConfig, Config } from '../../project/config/schema.js';
import { cannotFail } from '../../project/init/script.js';
import { checkPlan } from '../../project/plan/load.js';
import { mergeDiagnostics } from '../../project/source.js';
import { listStories } from '../../project/stories/find.js';
import { SCHEMA_COPIES } from '../init/scaffold.js';
import type { Check } from './checks.js';
import { check } from './machine.js';

const MOST_SHOWN = 10;

export async function configCheck(settings: ConfigCheck): Promise<Check> {
  const { config, library, file, origins } = settings;
  const { errors, warnings } = mergeDiagnostics(
    settings,
    ...[(await library.pipelines.get(config?.pipeline ?? '')?.()) ?? []].flat(),
  );
  const name = 'config';
  if (!config || errors.length > 0)
    return { name, status: 'broken', message: `${file} cannot be used.`, evidence: errors };
  if (cannotFail(config.test_command)) {
    const next = 'Set it to the command that runs the tests, and keep its exit code.';
    return { name, status: 'broken', message: 'test_command cannot fail, so it proves nothing.', next };
  }
  const message = origins.length > 0 ? `${file}, with ${describeOrigins(origins)}` : file;
  return { name, status: warnings.length > 0 ? 'warning' : 'ok', message, evidence: warnings };
}

export async function storiesCheck(project: Project, settings: ConfigCheck, config: Config): Promise<Check> {
  const files = await listStories(project, config);
  const faulty: string[][] = [];
  for (const file of files) {
    const { errors, plan } = await checkPlan(project, { ...settings, errors: [] }, file);
    if (plan) errors.push(...(await missingBrowser(plan, process.env)));
    if (errors.length > 0) faulty.push(errors);
  }
  const stories = plural(files.length, 'story', 'stories');
  if (faulty.length === 0) return { name: 'stories', status: 'ok', message: `${stories} in ${config.stories_dir}` };
  const evidence = [...new Set(faulty.flat())].slice(0, MOST_SHOWN);
  const message = `${faulty.length} of ${stories} cannot be run.`;
  return { name: 'stories', status: 'broken', message, evidence, next: '`storyrun validate` lists every problem.' };
}

/** Warns when the project's copies of the JSON Schemas differ from those that this version ships. */
export async function schemaChecks({ root }: Project): Promise<Check[]> {
  const stale: string[] = [];
  for (const [original, path] of Object.entries(SCHEMA_COPIES)) {
    // White space is ignored, because the project's formatter may have rewritten the copy.
    const [copy, shipped] = [await readTextIfExists(join(root, path)), await readFile(packagePath(original), 'utf8')];
    if (copy !== undefined && copy.replace(/\s/g, '') !== shipped.replace(/\s/g, '')) stale.push(path);
  }
  const message = 'The JSON Schemas for editors are from another version of storyrun.';
  const next = `Delete ${stale.join(' and ')}, and run \`storyrun init\`.`;
  return stale.length > 0 ? [{ name: 'schemas', status: 'warning', message, next }] : [];
}

/** `agents` are those that are logged in outside the sandbox. */
export function sandboxCheck({ top }: Project, config: Config, env: Env, agents: AgentConfig[]): Promise<Check> {
  return check('sandbox', async () => {
    const settings = await checkSandbox(config, env, top, { say });
    if (!settings) return 'Off, so agents and tests have your rights.';
    for (const agent of agents) await checkLoginInSandbox(agent, config, env, top);
    const hosts = settings.allowed_hosts.map((host) => (host === '*' ? 'every public address' : host));
    const reached = new Intl.ListFormat('en-GB').format(["the agent's model", ...hosts]);
    return `${settings.kind} starts, and hides your home folder. Jobs in it can reach ${reached}.`;
  });
}

/** Throws a UserError when no run could start. */
export async function findBase(
  { root, top }: Project,
  config: Config,
  env: Env,
): Promise<{ commit: string; check: Check }> {
  const { ref, commit } = await resolveBase(top, config.base_branch);
  const missing = await missingTools(top, commit, env);
  if (missing.length > 0) throw new UserError(missing.join(' '));
  const isProvided = pathMatcher(['.harness', ...config.copy_files, ...config.build_state]);
  const left = (await uncommittedPaths(top))
    .map((path) => relative(root, join(top, path)))
    .filter((path) => !isProvided(path));
  const at = `Runs start from the base branch, ${ref}, now at ${commit.slice(0, 8)}.`;
  if (left.length === 0) return { commit, check: { name: 'base', status: 'ok', message: at } };
  const message = `${at} They will not see ${plural(left.length, 'uncommitted file')}.`;
  const next = 'Commit what a run needs, or name it in copy_files.';
  return { commit, check: { name: 'base', status: 'warning', message, next, evidence: left.slice(0, MOST_SHOWN) } };
}
