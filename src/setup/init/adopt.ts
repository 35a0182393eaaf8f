// Decides what `init` writes. It tries the proposed commands as a run would, and tells the person the result.
import { lastLines } from '../../gates/evidence.js';
import { UserError, messageOf } from '../../platform/errors.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { checkSandbox } from '../../platform/sandbox/check.js';
import { say } from '../../platform/terminal/output.js';
import { configSchema } from '../../project/config/schema.js';
import type { Proposal } from '../../project/init/propose.js';
import { shellEnv } from '../../run/handle/shell.js';
import { findSandboxFix, tryWithoutSandbox, type SandboxFix } from '../doctor/sandbox-fix.js';
import { STOP_SIGNALS, inTemporaryClone, type TrialSetup } from '../doctor/temporary-clone.js';
import { chooseChecks, type Remark } from './choices.js';
import { tryProposal, type Tried } from './trial.js';

/**
 * The limit is short because a person is waiting. A slower command is kept untried, and `doctor` gives it more time.
 */
const COMMAND_SECONDS = 300;
const EVIDENCE_LINES = 12;

export interface Adopted extends Pick<Tried, 'settings' | 'leftOut'> {
  wasInterrupted?: boolean;
}

interface Outcome extends Tried {
  /** Set when something works only without the sandbox. */
  needs?: SandboxFix;
}

function tell({ message, evidence = [] }: Remark): void {
  say(message, 'yellow');
  for (const line of evidence.slice(-EVIDENCE_LINES)) say(`  ${line}`, 'dim');
}

/**
 * If more works without the sandbox, that result is used, so that no command is dropped only because of the sandbox.
 */
async function tryInSandbox(trying: TrialSetup, base: string, proposal: Proposal): Promise<Outcome> {
  const inside = await inTemporaryClone(trying, (context) => tryProposal(context, base, proposal));
  if (inside.failures.length === 0) return inside;
  const outside = await tryWithoutSandbox(trying, (context) => tryProposal(context, base, proposal));
  const lacking = ({ working }: Tried): string[] => outside.working.filter((name) => !working.includes(name));
  const [first] = lacking(inside);
  if (!first) return inside;

  const evidence = lastLines(inside.failures[0] ?? '');
  tell({ message: `Only the sandbox keeps ${first} from working.`, evidence });
  const needs = await findSandboxFix(trying, inside.failures.join('\n'), async (context) => {
    const tried = await tryProposal(context, base, {
      starter: proposal.starter,
      others: [],
      settings: outside.settings,
    });
    return { passed: lacking(tried).length === 0, output: tried.failures.join('\n') };
  });
  return { ...outside, needs };
}

async function runTrial(project: Project, proposal: Proposal, signal: AbortSignal): Promise<Outcome> {
  const env = shellEnv();
  const config = configSchema.parse({ ...proposal.settings, command_timeout_seconds: COMMAND_SECONDS });
  const { ref, commit } = await resolveBase(project.top, config.base_branch);
  await checkSandbox(config, env, project.top, { say });
  say(`Trying these in the sandbox, in a clean clone of the base branch, ${ref}. Ctrl-C skips that.`, 'bold');
  return tryInSandbox({ project, config, env, signal }, commit, proposal);
}

function show({ remarks, passes, needs }: Outcome): void {
  remarks.forEach(tell);
  if (needs) {
    say(needs.message, 'yellow');
    say(`\n${needs.lines}\n`);
  }
  if (!passes) say('These commands were not seen to pass. `storyrun doctor` tries them again.', 'yellow');
  else if (!needs) say('The suite passes in a clean clone.', 'green');
}

export function untried(proposal: Proposal): Adopted {
  chooseChecks(proposal.settings, undefined, proposal).remarks.forEach(tell);
  return { settings: proposal.settings, leftOut: [] };
}

/** Returns the proposal with the corrections from trying it, or unchanged if it cannot be tried. */
export async function adopt(project: Project, proposal: Proposal): Promise<Adopted> {
  const stop = new AbortController();
  const interrupt = (): void => stop.abort();
  for (const signal of STOP_SIGNALS) process.once(signal, interrupt);
  try {
    const outcome = await runTrial(project, proposal, stop.signal);
    show(outcome);
    return { settings: outcome.settings, leftOut: outcome.leftOut, wasInterrupted: stop.signal.aborted };
  } catch (error) {
    say(`The commands are written untried. ${messageOf(error)}`, 'yellow');
    if (error instanceof UserError && error.next) say(error.next);
    return { ...untried(proposal), wasInterrupted: stop.signal.aborted };
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, interrupt);
  }
}
