import { oneLine, plural } from '../../platform/text.js';
import type { TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import type { Findings, TestGate } from '../gate.js';
import { tryCheck } from '../trials/run-trial.js';
import { describeTrial, type Trial } from '../trials/trial.js';
import { faultyFilesOf } from './faulty-files.js';
import { judgeStoryChecks } from './story-checks.js';

export const checksGate: TestGate = {
  kind: 'test',
  name: 'checks',
  rule: "the project's check commands pass there",
  inBuilds: true,
  outlook: ({ check_commands }) =>
    check_commands.length > 0
      ? { status: 'full', message: 'Each of check_commands passes there too.' }
      : { status: 'none', message: 'No linter or type check is run.', next: 'List them in check_commands.' },
  judge: judgeChecks,
};

const NO_CHECKS = 'No linter or type check was run, because the config lists no check_commands.';

async function judgeChecks(change: TestedChange): Promise<Findings> {
  const project = await judgeCommands(change);
  const story = project.environment ? undefined : await judgeStoryChecks(change);
  if (!story) return project;
  const gate = {
    ...project.gate,
    status: story.gate.status === 'red' ? story.gate.status : project.gate.status,
    // The log and the reason for a retry show the start of the summary, so a failure comes first.
    summary: (project.gate.status === 'red' ? [project, story] : [story, project])
      .map((one) => one.gate.summary)
      .join(' '),
    evidence: [...project.gate.evidence, ...story.gate.evidence],
  };
  return { ...project, ...story, gate };
}

async function judgeCommands({ context, facts, candidate, settings: { allowRed } }: TestedChange): Promise<Findings> {
  const commands = context.config.check_commands;
  const excused: string[] = [];
  const failed: { index: number; command: string; shown: string; trial: Trial }[] = [];
  for (const [index, command] of commands.entries()) {
    const shown = `\`${oneLine(command, 80)}\``;
    const trial = await tryCheck(context, command, {
      label: `check-${index}`,
      commit: candidate,
      note: `Running ${shown}`,
    });
    if (trial.passed) continue;
    if (allowRed && facts.redChecks.includes(command)) excused.push(`The check ${shown} (fails on the base)`);
    else failed.push({ index, command, shown, trial });
  }
  if (failed.length === 0) {
    const passed = `${plural(commands.length - excused.length, 'check')} passed.`;
    const doubt = `${passed} One that fails on the base too would hide a new failure. Fix it to get this proof.`;
    const gate =
      excused.length > 0
        ? gateResult('checks', 'unproven', doubt, { evidence: excused })
        : gateResult('checks', 'green', commands.length > 0 ? passed : NO_CHECKS);
    return { gate, excused };
  }

  const summary = failed.map(({ shown, trial }) => describeTrial(`The check ${shown}`, trial)).join(' ');
  const evidence = failed.flatMap(({ trial }) => trial.tail.slice(-Math.ceil(24 / failed.length)));
  const trials = failed.map(({ trial }) => trial);
  const files = await faultyFilesOf(context, candidate, trials);
  const gate = { ...gateResult('checks', 'red', summary, { evidence, log: trials[0]?.log }), files };
  if (facts.suite === 'none') return { gate, excused };
  for (const { index, command, shown } of failed) {
    const note = `Checking that ${shown} still passes on the base`;
    const onBase = await tryCheck(context, command, {
      label: `check-${index}-base`,
      commit: facts.base,
      note,
      afresh: true,
    });
    const environment = `The check ${shown} fails on the base too, so the change is not the cause.`;
    if (!onBase.passed) return { gate, excused, environment };
  }
  return { gate, excused };
}
