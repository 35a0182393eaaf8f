import { GATES } from '../../gates/index.js';
import type { Project } from '../../platform/git/types.js';
import { withVariables } from '../../platform/processes/variables.js';
import { checkConfig } from '../../project/config/load.js';
import type { AgentConfig } from '../../project/config/schema.js';
import { shellEnv } from '../../run/handle/shell.js';
import { agentsOf } from '../../run/transitions/fallback.js';
import { brokenBy, outlookOf, type Check, type Outlook } from './checks.js';
import { checkAgent } from './machine.js';
import { configCheck, findBase, sandboxCheck, schemaChecks, storiesCheck } from './project.js';
import { tryProject } from './trial.js';

export type Report = (...checks: Check[]) => void;

export async function examineProject(project: Project, report: Report): Promise<Outlook[]> {
  const env = shellEnv();
  const settings = await checkConfig(project, { gates: GATES });
  const { config } = settings;
  const pipeline = (await settings.library.pipelines.get(config?.pipeline ?? '')?.())?.pipeline;
  const ofConfig = await configCheck(settings);
  report(ofConfig);
  if (!config || !pipeline) return [];

  const loggedIn: AgentConfig[] = [];
  for (const choice of agentsOf(config, pipeline.stages)) {
    const ofAgent = await checkAgent(choice, withVariables(env, config.env), project.root);
    if (ofAgent.status === 'ok') loggedIn.push(choice.agent);
    report(ofAgent);
  }
  report(await storiesCheck(project, settings, config), ...(await schemaChecks(project)));
  const base = await findBase(project, config, env).catch((error: unknown) => report(brokenBy('base', error)));
  if (base) report(base.check);
  const ofSandbox = await sandboxCheck(project, config, env, loggedIn);
  report(ofSandbox);
  if (!base || [ofConfig, ofSandbox].some(({ status }) => status === 'broken')) return [];

  const tried = await tryProject({ project, config, env }, base.commit, pipeline.stages).catch((error: unknown) => [
    brokenBy('baseline', error),
  ]);
  report(...tried);
  const selectionFails = tried.some(({ name, status }) => name === 'selection' && status !== 'ok');
  const selects = config.test_selection_command !== undefined && !selectionFails;
  return tried.some(({ status }) => status === 'broken') ? [] : outlookOf(config, pipeline, selects);
}
