// The one place where a workflow reads the snapshot: when it begins, and when its history can no longer serve.
import { basename, join } from 'node:path';
import { flowOf, next } from '../flows/index.js';
import { messageOf } from '../platform/errors.js';
import { exists, listFolder } from '../platform/files/files.js';
import type { Plan } from '../project/plan/plan.js';
import { readPastRuns } from '../reporting/history/past-runs.js';
import { takeOldInbox } from '../run/folder/old-inbox.js';
import { atPresentLocation } from '../run/folder/project-location.js';
import { planOf } from '../run/folder/record.js';
import { readEnv } from '../run/folder/store.js';
import { openRunWorkspace } from '../run/folder/workspace.js';
import { versionOf } from '../run/handle/workflow.js';
import type { Binding, Calls, Loaded } from '../run/protocol.js';
import type { RunState } from '../run/state/state.js';
import { settled } from '../run/transitions/next.js';
import { rewound } from '../run/transitions/rewind.js';
import type { Deps } from './host/deps.js';
import type { Run } from './host/run.js';
import { outcomeOnFile } from './host/step-runner.js';

export async function loadRun(
  { rules, searchAttributes }: Deps,
  run: Run,
  { state: held, execution, runId }: Calls['loadRun'][0] & Binding,
): Promise<Loaded> {
  const wasReset = held && execution !== runId && held.nonce === run.state.nonce;
  // Any client can reset a workflow, and must not thereby change the person's own checkout.
  if (wasReset && run.state.build?.inPlace)
    await run.eventLog.note(run.state.counter, 'A build in place is not rewound by a reset from Temporal.');
  else if (wasReset) await run.replace((latest) => rewind(run, atPresentLocation(held), latest));
  const { state } = run;
  const plan = await planFor(run, state);
  return {
    state,
    plan,
    execution: runId,
    past: state.revision === 0 ? await readPastRuns(state, plan) : undefined,
    requests: await takeOldInbox(state, (problem) => run.eventLog.note(state.counter, messageOf(problem))),
    searchAttributes,
    version: versionOf(rules, state),
  };
}

/**
 * The record's copy of the plan is good enough for routing. A step reads the frozen plan itself, and reports any
 * damage.
 */
async function planFor(run: Run, state: RunState): Promise<Plan> {
  const plan = await run.plan(state.plan).catch(() => planOf(state));
  if (plan) return plan;
  // Any other frozen plan of the run will do too, such as the one that `resume` has just written.
  for (const name of await listFolder(join(run.dir, 'plans'))) {
    const other = await run.plan(basename(name, '.json')).catch(() => undefined);
    if (other) return other;
  }
  return run.plan(state.plan);
}

/** Puts the worktree back as it was at the point of a reset. */
async function rewind(run: Run, earlier: RunState, stopped: RunState): Promise<RunState> {
  const [plan, env] = [await planFor(run, earlier), await readEnv(run.dir)];
  // The turns that the reset has just stopped were paid for, so their cost is counted.
  let latest = stopped;
  for (const { id } of stopped.steps) {
    const event = await outcomeOnFile(run.dir, id);
    if (event) latest = next(latest, { ...event, at: Date.now() }, await planFor(run, stopped));
  }
  // With the snapshot lost, only the steps' folders tell how far the run had come.
  const counter = Math.max(latest.counter, ...(await listFolder(join(run.dir, 'steps'))).map(Number).filter(Boolean));
  const state = settled(rewound(earlier, { ...latest, counter }, Object.keys(env).length > 0), plan, flowOf(earlier));

  const workspace = await openRunWorkspace(state, plan.config, { PATH: process.env.PATH ?? '', ...env });
  let kept = '';
  if (await exists(workspace.worktreeDir)) {
    const label = `before-reset-${state.revision}`;
    // An earlier attempt that failed may have saved the work already, and restored part of the tree since.
    await workspace.treeOf(`refs/snapshots/${label}`).catch(() => workspace.snapshot(label));
    await workspace.restore(state.tree ?? (await workspace.treeOf(state.base)));
    await workspace.resetHead(state.build ? state.parent : state.base);
    kept = ` The later work is kept in the run's store.git, under refs/snapshots/${label}.`;
  }
  await run.eventLog.note(state.counter, `Reset from Temporal to an earlier step.${kept}`);
  return state;
}
