// Clocks and gauges. Memory and CPU are read from /proc, so the benchmarks need Linux.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';

export async function seconds(work) {
  const started = performance.now();
  await work();
  return (performance.now() - started) / 1000;
}

export const middleOf = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

/** The median of what `measure` gives in so many rounds. */
export async function median(rounds, measure) {
  const values = [];
  for (let round = 0; round < rounds; round++) values.push(await measure(round));
  return middleOf(values);
}

/** The median of `measure`'s seconds, in node starts. Those are timed between its rounds, since a machine's speed drifts. */
export async function inNodeStarts(rounds, measure) {
  const starts = [];
  const took = await median(rounds, async (round) => {
    starts.push(await median(3, () => seconds(() => execFileSync(process.execPath, ['-e', '0'], { env: {} }))));
    return measure(round);
  });
  const start = middleOf(starts);
  return { starts: took / start, detail: `${s(took)}; a node start is ${s(start)}` };
}

const statusMb = (pid, field) =>
  Number(new RegExp(`${field}:\\s*(\\d+)`).exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1024;

export const residentMb = (pid) => statusMb(pid, 'VmRSS');

/** How far a process's peak memory rises above what it holds now, while `work` is done. */
export async function growthMb(pid, work) {
  writeFileSync(`/proc/${pid}/clear_refs`, '5');
  const before = residentMb(pid);
  await work();
  return statusMb(pid, 'VmHWM') - before;
}

export function cpuSeconds(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ').at(-1).split(' ');
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

export const diskMb = (...folders) =>
  Number.parseInt(
    execFileSync('du', ['-smc', ...folders], { encoding: 'utf8' })
      .trim()
      .split('\n')
      .at(-1),
  );

/** One line of the results: `value` may be at most `most`, unless that is null. `detail` gives what it was worked out from. */
export const figure = (work, value, most, unit, detail) => ({ work, value, most, unit, detail });

export const s = (value) => `${value.toFixed(value < 1 ? 3 : 1)} s`;
