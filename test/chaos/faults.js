// The faults. Each reaches only processes of its own scene, by id and start time.
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readProgress, readResult } from '../../dist/platform/jobs/folder.js';
import { isAlive, signalProcess } from '../../dist/platform/processes/processes.js';
import { waitUntil } from '../../dist/platform/processes/wait-until.js';

const WEIGHTS = {
  'kill worker': 5,
  'kill server': 3,
  'kill cli': 2,
  'kill keeper': 1,
  'kill supervisor': 2,
  'kill agent': 2,
  'kill everything': 3,
  'freeze worker': 2,
  'freeze server': 2,
  'freeze cli': 1,
  'freeze keeper': 1,
  'freeze supervisor': 1,
  'freeze agent': 1,
  'freeze everything': 2,
  'delete snapshot': 2,
  'delete database': 2,
};
const KINDS = Object.entries(WEIGHTS).flatMap(([kind, weight]) => Array(weight).fill(kind));
/** The last of them is the start of the delivery. */
const MILESTONES = 22;
/** Past the heartbeat's timeout, and a workflow task's. */
const LONG_FREEZE_MS = 11_000;

/**
 * A fault strikes `delayMs` after the story has reached milestone `at`, so that faults spread over the whole story on
 * a machine of any speed. A `hasty` one does not wait for the engine to recover from the last.
 */
export function planFaults(random, count) {
  const below = (limit) => Math.floor(random() * limit);
  return Array.from({ length: count }, () => ({
    kind: KINDS[below(KINDS.length)],
    at: below(MILESTONES + 1),
    delayMs: Math.floor(random() ** 2 * 2000),
    freezeMs: random() < 0.25 ? LONG_FREEZE_MS : below(2500),
    hasty: random() < 0.3,
  })).sort((a, b) => a.at - b.at);
}

/** Goes on until no new process turns up, so that none sees another stop. */
function freezeAll(scene) {
  const frozen = new Map();
  for (let before = -1; before < frozen.size;) {
    before = frozen.size;
    for (const one of scene.processes()) if (signalProcess(one, 'SIGSTOP')) frozen.set(one.pid, one);
  }
  return [...frozen.values()];
}

export const killAtOnce = (scene) => freezeAll(scene).filter((one) => signalProcess(one, 'SIGKILL'));

export async function killAll(scene) {
  const all = killAtOnce(scene);
  await waitUntil(60_000, () => !all.some(isAlive));
  return all;
}

function targetOf(scene, who, cli) {
  if (who === 'cli') return cli;
  if (who === 'supervisor') return scene.supervisors()[0];
  if (who !== 'agent') return scene.holder(who);
  // Of two turns that run at once, this is the one that started later.
  const supervisor = scene.supervisors().findLast(({ dir }) => dir.endsWith('/turn.job'));
  const agent = supervisor && readProgress(supervisor.dir).command;
  return agent && { ...agent, supervisor };
}

const hasOutcome = ({ dir }) => Boolean(readResult(dir) ?? readProgress(dir).result);

/** Either store may be lost, but not both, so each goes only while the other has the run. */
async function deleteStore(scene, which) {
  const snapshot = scene.snapshotFile();
  const parts = ['keeper', 'worker', 'server'].map((role) => scene.holder(role));
  if (!snapshot || !existsSync(snapshot) || !parts.every(Boolean)) return undefined;
  if (which === 'snapshot') {
    if (!(await scene.hasHistory())) return undefined;
    for (const file of [snapshot, join(scene.record, 'state.json')]) rmSync(file, { force: true });
    return [];
  }
  const [keeper, ...others] = parts;
  signalProcess(keeper, 'SIGSTOP');
  for (const one of others) signalProcess(one, 'SIGKILL');
  await waitUntil(60_000, () => !others.some(isAlive));
  for (const end of ['', '-wal', '-shm', '-journal'])
    rmSync(join(scene.home.dir, `engine/temporal.db${end}`), { force: true });
  signalProcess(keeper, 'SIGCONT');
  return [];
}

/** Undefined when there is no such process just now. Else the supervisors of the jobs that it has cut short. */
export async function strike(scene, { kind, freezeMs }, cli) {
  const [verb, who] = kind.split(' ');
  if (verb === 'delete') return deleteStore(scene, who);
  if (kind === 'kill everything') return (await killAll(scene)).filter((one) => one.dir && !hasOutcome(one));

  const target = who === 'everything' ? undefined : targetOf(scene, who, cli);
  if (who !== 'everything' && !(target && signalProcess(target, verb === 'kill' ? 'SIGKILL' : 'SIGSTOP'))) return;
  if (verb === 'freeze') {
    const frozen = target ? [target] : freezeAll(scene);
    await sleep(freezeMs);
    for (const one of frozen) signalProcess(one, 'SIGCONT');
    return [];
  }
  await waitUntil(60_000, () => !isAlive(target));
  if (who === 'agent') return [target.supervisor];
  return who === 'supervisor' && !hasOutcome(target) ? [target] : [];
}
