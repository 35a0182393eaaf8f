import { randomUUID } from 'node:crypto';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { TurnRequest } from '../agents/drivers/driver.js';
import { guardRulesFor } from '../agents/guard/stage-rules.js';
import { writeHookFiles } from '../agents/hooks/files.js';
import { requiredOutputsOf } from '../agents/outputs/check.js';
import { turnJob } from '../agents/turn.js';
import { openBriefs } from '../backlog/outbox/store.js';
import { expectationsToTie } from '../gates/expectations/ties.js';
import { exists, writeText } from '../platform/files/files.js';
import { usesImage } from '../platform/sandbox/settings.js';
import { isWriter, needsFailingTest, stageNamed, type Stage } from '../project/pipelines/schema.js';
import { settingsFor } from '../project/plan/plan.js';
import { turnRecordDir } from '../run/folder/record.js';
import { turnJobDir } from '../run/folder/store.js';
import { acceptedOutputs, readTurnStart, scratchDir, writeTurnStart } from '../run/folder/turn-files.js';
import { sprintOf } from '../run/state/build.js';
import type { StepOf } from '../run/state/steps.js';
import type { StepContext } from '../run/steps/context.js';
import { worktreeTerms } from '../run/steps/left-out.js';
import { ensureWorktree, setUp, worktreeIdentity } from '../run/steps/worktree.js';
import { dollarsLeft, timeLeftMs } from '../run/transitions/caps.js';
import { commandCheckInput } from '../story/run-stage-checks.js';
import type { Admitted } from './choose-agent.js';
import type { TurnContext } from './context.js';
import { serversFor } from './mcp-servers.js';
import { renderPrompt } from './prompt/render.js';
import { turnInSandbox } from './sandbox.js';
import { isSetUpFor } from './second-worktree.js';
import { siteFor, withAppFor } from './site.js';
import { watchedCap } from './watch.js';

/**
 * Whatever the last agent did, the next should find the dependencies installed and `git diff` showing the whole change.
 */
export async function readyWorktree(context: StepContext, stage: Stage): Promise<void> {
  const { state, step } = context;
  const { isBeside } = context.workspace;
  const tree = state.tree ?? state.base;
  const isNew = await ensureWorktree(context);
  // No other step keeps the second worktree up to date.
  if (isBeside) await step.once('laid-out', async () => isNew || context.workspace.restore(tree));
  if (!isBeside || isSetUpFor(stage, context.config)) {
    const setup = await setUp(context, tree);
    if (!setup.ok) await step.note(setup.summary);
  }
  await context.workspace.resetHead(state.build ? state.parent : state.base);
}

export async function startTurn(
  context: StepContext & Pick<TurnContext, 'startAgent'>,
  step: StepOf<'turn'>,
  { agent, by, account, subscription, outage }: Admitted,
): Promise<void> {
  const { plan, config, workspace, runDir } = context;
  const stage = stageNamed(plan.pipeline, step.stage);
  const { effort, maxTurnCostUsd } = settingsFor(config, stage);
  const ownTemp = context.env.TMPDIR;
  const scratch = await scratchDir(runDir, step, ownTemp && (await exists(ownTemp)) ? ownTemp : tmpdir());
  const site = await siteFor(context, step, stage, scratch);
  const { state, outputs, inputs } = site;
  const sprint = sprintOf(state.build);

  const earlier = acceptedOutputs(state);
  const briefs = (): ReturnType<typeof openBriefs> => openBriefs(context.outbox);
  const prompt = await renderPrompt({
    plan,
    state,
    step,
    workspace,
    briefs,
    outputsDir: outputs,
    inputsDir: inputs,
    earlier,
    mask: context.mask,
  });
  const promptFile = join(context.step.dir, 'prompt.md');
  await writeText(promptFile, prompt);
  await writeText(join(turnRecordDir(state.where.record, step.id, stage.name), 'prompt.md'), prompt);

  const writable = [outputs, site.temp];
  const node = usesImage(config) ? 'node' : undefined;
  const { hooks, env } = await writeHookFiles(site.kit, {
    required: {
      ...requiredOutputsOf(plan, stage, expectationsToTie(state.proof)),
      worktree: isWriter(stage) ? await worktreeTerms(context) : undefined,
      checks: await commandCheckInput(context, stage),
      needsFailingTest: needsFailingTest(plan.pipeline, state) && !plan.story.no_failing_test,
    },
    outputsDir: outputs,
    node,
    policy: {
      format: 1,
      worktree: site.top,
      projectDir: site.cwd,
      writable,
      protected: site.protected,
      ...guardRulesFor(plan, stage),
    },
    env: {
      ...site.env,
      ...(sprint && { STORYRUN_SPRINT: String(sprint.number) }),
      TMPDIR: site.temp,
      STORYRUN_ID: state.id,
      STORYRUN_STAGE: stage.name,
      STORYRUN_ATTEMPT: String(state.attempt),
      STORYRUN_OUTPUTS: outputs,
    },
  });
  // A supervisor that a dead worker launched may still claim the job, so every retry of this step uses the same
  // conversation id.
  const ownId = (await readTurnStart(runDir, step.id))?.conversation.id ?? randomUUID();
  const { conversation: id = ownId, countedUsd = 0 } = step.resumes ?? {};
  const conversation = { id, resume: step.resumes !== undefined, countedUsd };
  const maxCostUsd = dollarsLeft(state.used, config, {
    cap: maxTurnCostUsd,
    spent: step.spentUsd,
    subscription,
    isShared: step.sharesBudget,
  });
  const watchedUsd = watchedCap(context, stage.name, maxCostUsd);
  const request: TurnRequest = {
    agent,
    model: by.model ?? undefined,
    effort,
    tools: stage.tools,
    mcpServers: agent.driver === 'command' ? [] : serversFor(config, [stage], site.env),
    env,
    top: site.top,
    commandTimeoutMs: config.command_timeout_seconds * 1000,
    writable,
    conversation,
    maxCostUsd: watchedUsd ?? maxCostUsd,
    hooks,
    node,
  };
  const alone = turnJob(request, {
    cwd: site.cwd,
    promptFile,
    timeoutMs: Math.min(config.turn_timeout_seconds * 1000, timeLeftMs(state.used, config)),
    idleMs: config.idle_timeout_seconds * 1000,
  });

  const job = await withAppFor(context, stage, await turnInSandbox(context, step, { site, request, prompt }, alone));

  const heard = state.messages.length;
  const worktree = await worktreeIdentity(context);
  await writeTurnStart(runDir, step.id, {
    format: 1,
    by,
    conversation,
    heard,
    account,
    subscription,
    maxCostUsd: request.maxCostUsd,
    outage,
    scratch,
    outputs,
    worktree,
    watchedUsd,
  });
  await context.startAgent(step, turnJobDir(runDir, step.id), job, heard);
}
