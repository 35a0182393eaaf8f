// Finds out whether a project fails only in the sandbox, and which setting would fix that.
import type { GateContext } from '../../gates/context.js';
import { readTail } from '../../platform/files/files.js';
import {
  describeOpening,
  findOpenings,
  sandboxYaml,
  withOpenings,
  type Attempt,
} from '../../platform/sandbox/openings.js';
import { hasSandbox } from '../../platform/sandbox/settings.js';
import { withheldFrom } from '../../platform/sandbox/withheld.js';
import { say } from '../../platform/terminal/output.js';
import { listPaths } from '../../platform/text.js';
import type { Config } from '../../project/config/schema.js';
import type { Check } from './checks.js';
import { inTemporaryClone, type TrialSetup } from './temporary-clone.js';

const OUTPUT_BYTES = 200_000;

export interface SandboxFix {
  message: string;
  /** The `sandbox` key with which the project passes, to paste into the config. */
  lines: string;
}

export const outputOf = async ({ log, evidence = [] }: Pick<Check, 'log' | 'evidence'>): Promise<string> =>
  [...evidence, log ? await readTail(log, OUTPUT_BYTES) : ''].join('\n');

const inSandbox = <T>(
  trying: TrialSetup,
  sandbox: Config['sandbox'],
  trial: (context: GateContext) => Promise<T>,
): Promise<T> => inTemporaryClone({ ...trying, config: { ...trying.config, sandbox } }, trial);

export function tryWithoutSandbox<T>(trying: TrialSetup, trial: (context: GateContext) => Promise<T>): Promise<T> {
  say('That failed in the sandbox. Trying once without it, to see whether the sandbox is the cause.', 'dim');
  return inSandbox(trying, 'none', trial);
}

/**
 * Finds the sandbox settings that make `trial` pass. It must pass without the sandbox, and have failed in it with
 * `output`.
 */
export async function findSandboxFix(
  trying: TrialSetup,
  output: string,
  trial: (context: GateContext) => Promise<Attempt>,
): Promise<SandboxFix> {
  const { sandbox } = trying.config;
  const needed = await findOpenings(output, withheldFrom(trying.config, trying.env, trying.project.top), (opened) => {
    say(`Trying in the sandbox with ${listPaths(opened.map(describeOpening))}`, 'dim');
    return inSandbox(trying, withOpenings(sandbox, opened), trial);
  });
  const cause = needed
    ? `which refused ${needed.map(describeOpening).join(', ')}. Agents get what you open, too.`
    : 'and no file, variable or port was found that cures it. Without a sandbox, agents have your rights.';
  return {
    message: `It fails only in the sandbox, ${cause} It passes with this in .harness/config.yaml:`,
    lines: needed ? sandboxYaml(withOpenings(sandbox, needed)) : 'sandbox: none',
  };
}

/** Looks into a `trial` that has failed with `output`. Returns undefined if the sandbox is off or is not the cause. */
export async function diagnoseSandbox(
  trying: TrialSetup,
  output: string,
  trial: (context: GateContext) => Promise<Attempt>,
): Promise<SandboxFix | undefined> {
  const isCause = hasSandbox(trying.config) && (await tryWithoutSandbox(trying, trial)).passed;
  return isCause ? findSandboxFix(trying, output, trial) : undefined;
}
