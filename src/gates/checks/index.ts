import { oneLine, plural } from '../../platform/text.js';
import type { GateResult } from '../proof.js';
import { gateResult } from '../evidence.js';
import { describeTrial, type Trial } from '../trials/trial.js';
import { tryCheck } from '../trials/run-trial.js';
import type { BaseFacts, GateContext } from '../context.js';

export interface CheckFindings {
  gate: GateResult;
  excuses: string[];
  environment?: string;
}

export async function judgeChecks(
  context: GateContext,
  facts: BaseFacts,
  candidate: string,
  allowRed: boolean,
): Promise<CheckFindings> {
  const commands = context.config.check_commands;
  const excuses: string[] = [];
  const failed: { index: number; command: string; shown: string; trial: Trial }[] = [];
  for (const [index, command] of commands.entries()) {
    const shown = `\`${oneLine(command, 80)}\``;
    const trial = await tryCheck(context, command, {
      label: `check-${index}`,
      commit: candidate,
      note: `Running ${shown}`,
    });
    if (trial.passed) continue;
    if (allowRed && facts.redChecks.includes(command)) excuses.push(`The check ${shown} (fails on the base)`);
    else failed.push({ index, command, shown, trial });
  }
  if (failed.length === 0) {
    const passed = `${plural(commands.length - excuses.length, 'check')} passed.`;
    const doubt = `${passed} One that fails on the base too would hide a new failure. Mend it to get this proof.`;
    const gate =
      excuses.length > 0
        ? gateResult('checks', 'unproven', doubt, { evidence: excuses })
        : gateResult('checks', 'green', commands.length > 0 ? passed : 'The config has no check_commands.');
    return { gate, excuses };
  }

  const summary = failed.map(({ shown, trial }) => describeTrial(`The check ${shown}`, trial)).join(' ');
  const evidence = failed.flatMap(({ trial }) => trial.tail.slice(-Math.ceil(24 / failed.length)));
  const gate = gateResult('checks', 'red', summary, { evidence, log: failed[0]?.trial.log });
  if (facts.suite === 'none') return { gate, excuses };
  for (const { index, command, shown } of failed) {
    const note = `Checking that ${shown} still passes on the base`;
    const onBase = await tryCheck(context, command, {
      label: `check-${index}-base`,
      commit: facts.base,
      note,
      afresh: true,
    });
    const environment = `The check ${shown} fails on the base too, so the change is not the cause.`;
    if (!onBase.passed) return { gate, excuses, environment };
  }
  return { gate, excuses };
}
