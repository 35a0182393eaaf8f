import { configSchema, type AgentConfig } from '../../core/config.js';
import { type Check, type Outlook, brokenBy, outlookOf } from '../../core/doctor.js';
import { withVariables } from '../../core/gates/variables.js';
import { agentsOf } from '../../core/fallback.js';
import { plural } from '../../core/text.js';
import type { Project } from '../../host/git/types.js';
import { checkConfig } from '../../host/project/config.js';
import { findProject } from '../../host/project/find.js';
import { checkAgent, checkMachine } from '../doctor/machine.js';
import { configCheck, findBase, sandboxCheck, schemaChecks, storiesCheck } from '../doctor/project.js';
import { type Style, print, printJson } from '../output.js';
import { shellEnv } from '../runs/shell.js';
import { tryProject } from '../doctor/trial.js';

const STYLES: Record<Check['status'] | Outlook['status'], Style> = {
  ok: 'green',
  full: 'green',
  warning: 'yellow',
  partial: 'yellow',
  none: 'yellow',
  broken: 'red',
};
const MARGIN = ' '.repeat(23);

function show(
  name: string,
  {
    status,
    message,
    evidence = [],
    log,
    next,
    paste,
  }: Omit<Check, 'name' | 'status'> & { status: keyof typeof STYLES },
): void {
  print(`${status.padEnd(9)}${name.padEnd(14)}${message}`, STYLES[status]);
  for (const line of evidence) print(`${MARGIN}  ${line}`, 'dim');
  if (log) print(`${MARGIN}Full output: ${log}`);
  if (next) print(`${MARGIN}${next}`);
  // With no margin, since it is YAML.
  if (paste) print(`\n${paste}\n`);
}

type Report = (...checks: Check[]) => void;

async function examineProject(project: Project, report: Report): Promise<Outlook[]> {
  const env = shellEnv();
  const settings = await checkConfig(project);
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

  const tried = await tryProject({ project, config, env }, base.commit).catch((error: unknown) => [
    brokenBy('baseline', error),
  ]);
  report(...tried);
  const selectionFails = tried.some(({ name, status }) => name === 'selection' && status !== 'ok');
  const selects = config.test_selection_command !== undefined && !selectionFails;
  return tried.some(({ status }) => status === 'broken') ? [] : outlookOf(config, pipeline, selects);
}

export default async function doctor({ json }: { json?: boolean }): Promise<number> {
  const checks: Check[] = [];
  const report: Report = (...found) => {
    checks.push(...found);
    if (!json) for (const check of found) show(check.name, check);
  };
  report(...(await checkMachine()));
  const project = await findProject(process.cwd()).catch(async (error: unknown) => {
    report(await checkAgent({ agent: configSchema.shape.agent.parse(undefined) }, shellEnv(), process.cwd()));
    report({ ...brokenBy('config', error), status: 'warning' });
  });
  const proofs = project ? await examineProject(project, report) : [];
  const broken = checks.filter(({ status }) => status === 'broken').length;

  if (json) {
    printJson({
      ok: broken === 0,
      checks: checks.map(({ next = null, evidence = [], log = null, ...rest }) => ({ ...rest, next, evidence, log })),
      proofs: proofs.map(({ next = null, ...rest }) => ({ ...rest, next })),
    });
  } else {
    if (proofs.length > 0) print('\nProofs that a completed story will have:', 'bold');
    for (const proof of proofs) show(proof.gate, proof);
    print(broken > 0 ? `\n${plural(broken, 'problem')} would stop a run.` : '\nNothing is broken.', 'bold');
  }
  return broken > 0 ? 1 : 0;
}
