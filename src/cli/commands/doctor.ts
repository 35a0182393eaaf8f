import { GATES } from '../../gates/index.js';
import type { Project } from '../../platform/git/types.js';
import { withVariables } from '../../platform/processes/variables.js';
import { print, printJson, type Style } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import { checkConfig } from '../../project/config/load.js';
import { configSchema, type AgentConfig } from '../../project/config/schema.js';
import { findProject } from '../../project/find.js';
import { shellEnv } from '../../run/handle/shell.js';
import { agentsOf } from '../../run/transitions/fallback.js';
import { brokenBy, outlookOf, type Check, type Outlook } from '../../setup/doctor/checks.js';
import { checkAgent, checkMachine } from '../../setup/doctor/machine.js';
import { configCheck, findBase, sandboxCheck, schemaChecks, storiesCheck } from '../../setup/doctor/project.js';
import { tryProject } from '../../setup/doctor/trial.js';

const STYLES: Record<Check['status'] | Outlook['status'], Style> = {
  ok: 'green',
  full: 'green',
  warning: 'yellow',
  partial: 'yellow',
  none: 'yellow',
  broken: 'red',
};
const MARGIN = ' '.repeat(23);

const PROOF_LABELS: Record<Outlook['status'], string> = {
  full: 'Full proof',
  partial: 'Partial proof',
  none: 'No proof',
};

function showCheck({ name, status, message, evidence = [], log, next, paste }: Check): void {
  print(`${status.padEnd(9)}${name.padEnd(14)}${message}`, STYLES[status]);
  for (const line of evidence) print(`${MARGIN}  ${line}`, 'dim');
  if (log) print(`${MARGIN}Full output: ${log}`);
  if (next) print(`${MARGIN}${next}`);
  // This has no margin, because indentation matters in YAML.
  if (paste) print(`\n${paste}\n`);
}

function showProof({ gate, status, message, next }: Outlook): void {
  print(`${gate.padEnd(14)}${PROOF_LABELS[status]}. ${message}`, STYLES[status]);
  if (next) print(`${' '.repeat(14)}${next}`);
}

type Report = (...checks: Check[]) => void;

async function examineProject(project: Project, report: Report): Promise<Outlook[]> {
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
    if (!json) for (const check of found) showCheck(check);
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
    if (proofs.length > 0) print("\nA story's change must pass these gates. With this config, they can prove:", 'bold');
    proofs.forEach(showProof);
    print(broken > 0 ? `\n${plural(broken, 'problem')} would stop a run.` : '\nNothing is broken.', 'bold');
  }
  return broken > 0 ? 1 : 0;
}
