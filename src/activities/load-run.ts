// The one place where a workflow reads the snapshot: when it begins, and when its history can no longer serve.
import { messageOf } from '../core/errors.js';
import { basename, join } from 'node:path';
import type { Plan } from '../core/plan.js';
import { next, settled } from '../core/run/next.js';
import type { Binding, Calls, Loaded } from '../core/run/protocol.js';
import { rewound } from '../core/run/rewind.js';
import type { RunState } from '../core/run/state.js';
import { exists, listFolder } from '../host/files.js';
import { versionOf } from '../host/runs/handle.js';
import { planOf } from '../host/runs/record.js';
import { takeOldInbox } from '../host/runs/old-inbox.js';
import { readEnv } from '../host/runs/store.js';
import { openRunWorkspace } from '../host/runs/workspace.js';
import type { World } from './desk.js';
import { lookBack } from './look-back.js';
import type { Run } from './run.js';
import { outcomeOnFile } from './runner.js';
import { atPresentLocation } from '../host/project/location.js';

export async function loadRun(
  { rules, searchAttributes }: World,
  run: Run,
  { state: held, execution, runId }: Calls['loadRun'][0] & Binding,
): Promise<Loaded> {
  const wasReset = held && execution !== runId && held.nonce === run.state.nonce;
  // Any client can reset a workflow, and must not thereby change the person's own checkout.
  if (wasReset && run.state.build?.inPlace)
    await run.chronicle.note(run.state.counter, 'A build in place is not rewound by a reset from Temporal.');
  else if (wasReset) await run.replace((latest) => rewind(run, atPresentLocation(held), latest));
  const { state } = run;
  const plan = await planFor(run, state);
  return {
    state,
    plan,
    execution: runId,
    past: state.revision === 0 ? await lookBack(state, plan) : undefined,
    requests: await takeOldInbox(state, (problem) => run.chronicle.note(state.counter, messageOf(problem))),
    searchAttributes,
    version: versionOf(rules, state),
  };
}

/** The record's copy is good enough to route by. A step reads the frozen plan itself, and names it if it is damaged. */
async function planFor(run: Run, state: RunState): Promise<Plan> {
  const plan = await run.plan(state.plan).catch(() => planOf(state));
  if (plan) return plan;
  // So is the one that `resume` has frozen again.
  for (const name of await listFolder(join(run.dir, 'plans'))) {
    const other = await run.plan(basename(name, '.json')).catch(() => undefined);
    if (other) return other;
  }
  return run.plan(state.plan);
}

/** Puts the worktree back as it was at the point of a reset. */
async function rewind(run: Run, earlier: RunState, stopped: RunState): Promise<RunState> {
  const [plan, env] = [await planFor(run, earlier), await readEnv(run.dir)];
  // What the turns that the reset has just stopped had cost is spent too.
  let latest = stopped;
  for (const { id } of stopped.steps) {
    const event = await outcomeOnFile(run.dir, id);
    if (event) latest = next(latest, { ...event, at: Date.now() }, await planFor(run, stopped));
  }
  // With the snapshot lost, only the steps' folders tell how far the run had come.
  const counter = Math.max(latest.counter, ...(await listFolder(join(run.dir, 'steps'))).map(Number).filter(Boolean));
  const state = settled(rewound(earlier, { ...latest, counter }, Object.keys(env).length > 0), plan);

  const workspace = await openRunWorkspace(state, plan.config, { PATH: process.env.PATH ?? '', ...env });
  let kept = '';
  if (await exists(workspace.worktreeDir)) {
    const label = `before-reset-${state.revision}`;
    // An attempt that broke off has kept the work, and may have put some of the tree back since.
    await workspace.treeOf(`refs/snapshots/${label}`).catch(() => workspace.snapshot(label));
    await workspace.restore(state.tree ?? (await workspace.treeOf(state.base)));
    await workspace.resetHead(state.build ? state.parent : state.base);
    kept = ` The later work is kept in the run's store.git, under refs/snapshots/${label}.`;
  }
  await run.chronicle.note(state.counter, `Reset from Temporal to an earlier step.${kept}`);
  return state;
}
