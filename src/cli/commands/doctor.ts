import { print, printJson, type Style } from '../../platform/terminal/output.js';
import { plural } from '../../platform/text.js';
import { configSchema } from '../../project/config/schema.js';
import { findProject } from '../../project/find.js';
import { shellEnv } from '../../run/handle/shell.js';
import { brokenBy, type Check, type Outlook } from '../../setup/doctor/checks.js';
import { examineProject, type Report } from '../../setup/doctor/examine.js';
import { checkAgent, checkMachine } from '../../setup/doctor/machine.js';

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
