import { missingBrowser } from '../../gates/app/find-browser.js';
import { resolve } from 'node:path';
import { describePayer } from '../../agents/drivers/driver.js';
import { checkAccount } from '../../agents/drivers/index.js';
import { checkLoginInSandbox } from '../../agents/login-in-sandbox.js';
import { UserError } from '../../platform/errors.js';
import { branchTip, missingTools } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { withVariables } from '../../platform/processes/variables.js';
import { checkSandbox } from '../../platform/sandbox/check.js';
import { Mask } from '../../platform/secrets/mask.js';
import { say } from '../../platform/terminal/output.js';
import { settingsFor, type Plan } from '../../project/plan/plan.js';
import { describeReverted, describeSinceDelivery } from '../branch/stale.js';
import { standingOfRun } from '../branch/standings.js';
import { planOf } from '../folder/record.js';
import { secretsOf } from '../folder/secrets.js';
import { readState } from '../folder/store.js';
import { shellEnv } from '../handle/shell.js';
import type { RunState } from '../state/state.js';
import { agentsOf } from '../transitions/fallback.js';

function refuseZeroCaps({ config, pipeline, origins }: Plan): void {
  const caps = [
    ['max_run_cost_usd', config.max_run_cost_usd],
    ...pipeline.stages.map((stage) => {
      const isOwn = config.stages[stage.name]?.max_turn_cost_usd !== undefined;
      return [`${isOwn ? `stages.${stage.name}.` : ''}max_turn_cost_usd`, settingsFor(config, stage).maxTurnCostUsd];
    }),
  ];
  const [key] = caps.find(([, cap]) => cap === 0) ?? [];
  if (key === undefined) return;
  const file = origins?.find((origin) => origin.key === key)?.from ?? '.harness/config.yaml';
  throw new UserError(`${key} is 0, which leaves a turn nothing to spend.`, {
    next: `Raise it in ${file}, or ${key === 'max_run_cost_usd' ? 'set it to none' : 'remove it'} to have no cap.`,
  });
}

async function refuseMissingTools({ top }: Project, plan: Plan, base: string): Promise<void> {
  const missing = [...(await missingTools(top, base, shellEnv())), ...(await missingBrowser(plan, shellEnv()))];
  if (missing.length > 0) throw new UserError(missing.join('\n'));
}

/** A story is committed, and an agent must get it as it was approved, so it cannot be masked. */
export async function refuseSecrets({ root }: Project, { config, story, storyText, build }: Plan): Promise<void> {
  const mask = new Mask(await secretsOf(root, config, shellEnv()));
  const names = mask.namesIn(JSON.stringify([storyText, story, build?.goal]));
  if (names.length === 0) return;
  throw new UserError(
    `The ${build ? 'goal' : 'story'} holds the value of ${names.join(', ')}, and would be committed with it.`,
    {
      next: "Write the variable's name in its place. If the value is harmless, list the name under not_secrets in .harness/config.yaml.",
    },
  );
}

/** Asks each agent of the pipeline who pays for it, with the environment that its turns get. */
async function payersOf({ root }: Project, { config, pipeline }: Plan): Promise<string[]> {
  const env = withVariables(shellEnv(), config.env);
  const payers = await Promise.all(
    agentsOf(config, pipeline.stages).map(async ({ agent, by }) => {
      const account = await checkAccount(agent, env, root).catch((error: unknown) => {
        if (!by.fallback || !(error instanceof UserError)) throw error;
        throw new UserError(`fallback_agent could not take over. ${error.message}`, { next: error.next });
      });
      return `${by.fallback ? 'as a fallback, ' : ''}${describePayer(account)}`;
    }),
  );
  return [...new Set(payers)];
}

/** A batch of many stories tests its sandbox once. */
const sandboxTests = new Map<string, Promise<void>>();

function refuseBrokenSandbox({ top }: Project, { config, pipeline }: Plan): Promise<void> {
  const agents = agentsOf(config, pipeline.stages).map(({ agent }) => agent);
  const test = async (): Promise<void> => {
    await checkSandbox(config, shellEnv(), top, { say });
    for (const agent of agents) await checkLoginInSandbox(agent, config, shellEnv(), top);
  };
  const key = JSON.stringify([top, config.sandbox, agents]);
  if (!sandboxTests.has(key)) sandboxTests.set(key, test());
  return sandboxTests.get(key)!;
}

/** Refuses a plan that cannot run on this machine. Spends nothing, and says who would pay. */
export async function checkRunnable(project: Project, plan: Plan, base: string): Promise<{ payers: string[] }> {
  refuseZeroCaps(plan);
  await refuseSecrets(project, plan);
  await refuseMissingTools(project, plan, base);
  const payers = await payersOf(project, plan);
  await refuseBrokenSandbox(project, plan);
  return { payers };
}

export async function alreadyCompleted(state: RunState): Promise<UserError> {
  const { id, kind, branch, baseRef } = state;
  const report = `\`storyrun report ${id}\` shows the result`;
  if (kind !== 'story') return new UserError(`${id} is already completed.`, { next: `${report}.` });
  const standing = await standingOfRun(state).catch(() => undefined);
  if (standing === 'reverted') return new UserError(describeReverted(id));
  if (standing === 'absent' && !(await branchTip(state.where.top, branch)))
    return new UserError(`${id} is already completed.`, { next: describeSinceDelivery(state, 'deleted') });
  if (standing === 'merged')
    return new UserError(`${id} is already completed, and merged into ${baseRef}.`, {
      next: `${report}. Give further work a story with a new id.`,
    });
  return new UserError(`${id} is already completed, on ${branch}.`, {
    next: `${report}, and \`storyrun reopen ${id} --note TEXT\` sends it back for more work.`,
  });
}

export function refuseOtherBase({ id, baseRef }: RunState, wanted: string | undefined): void {
  if (wanted === undefined || wanted === baseRef) return;
  throw new UserError(`${id} has already started from ${baseRef}, so it cannot start from ${wanted}.`, {
    next: 'Leave --base out to go on, or copy the story under a new id.',
  });
}

/** Two engines on one story would pay for it twice, and share its record and its branch. */
export async function refuseRunOfOtherHome({ id, where }: RunState): Promise<void> {
  const theirs = await readState(where.dir).catch(() => undefined);
  if (theirs?.where.root !== where.root) return;
  throw new UserError(`${id} already has a run in another home, ${resolve(where.dir, '../../..')}.`, {
    next: `Set STORYRUN_HOME to that folder. To start over here, cancel the run there and remove ${where.dir}.`,
  });
}

export async function refuseOtherPipeline(state: RunState, wanted: string | undefined): Promise<void> {
  const name = wanted && (await planOf(state))?.pipeline.name;
  if (!name || name === wanted) return;
  throw new UserError(`${state.id} has already started on the ${name} pipeline.`, {
    next: 'Leave --pipeline out to go on, or copy the story under a new id.',
  });
}
