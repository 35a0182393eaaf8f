// Two workers do a batch of stories, and one is killed for good in the middle of a turn.
import { STAGES, Scene, idOf, until } from './scene.js';

/** The first two are free, and so is every fourth. Each of the others is built on one or two earlier ones. */
function needsOf(number) {
  if (number === 3) return [1];
  if (number <= 2 || number % 4 === 0) return [];
  return number % 3 === 0 ? [number - 4, number - 2] : [number - 3];
}

/** Returns what was seen, and the promises that were broken. */
export async function night(address, count, tell) {
  const numbers = Array.from({ length: count }, (_, at) => at + 1);
  const ids = numbers.map(idOf);
  const scene = new Scene(address, Object.fromEntries(numbers.map((number) => [number, needsOf(number)])));
  try {
    // A tester's first turn lasts until it is let go, so that the kill finds a turn to cut short.
    scene.script(Object.fromEntries(ids.map((id) => [`${id}/tester`, [{ waitFor: id }]])));
    const settings = { slots: 2, takeover_seconds: 6 };
    const workers = await Promise.all(['north', 'south'].map((name) => scene.machine(name).serve(settings)));
    const running = scene.machine('desk').start('run', '--pool', '--all', '--json');
    let hasEnded = false;
    void running.done.then(() => (hasEnded = true));

    const patienceMs = 120_000 + count * 60_000;
    const delivered = () => ids.filter((id) => scene.pushesOf(id).length > 0);
    const inTurn = () => scene.calls(undefined, 'tester').filter(({ ended }) => !ended);
    const released = new Set();
    const cutShort = await until(
      'half of the stories',
      () => {
        if (hasEnded) throw new Error(`The batch ended early:\n${running.output.stderr}`);
        const waiting = inTurn().filter(({ id }) => !released.has(id));
        for (const turn of waiting) {
          if (released.size >= Math.floor(count / 2)) return delivered().length >= Math.floor(count / 2) && turn;
          released.add(turn.id);
          scene.release(turn.id);
        }
        return false;
      },
      patienceMs,
    );
    const victim = workers.find(({ name }) => name === cutShort.machine);
    await victim.die();
    const [killedAt, deliveredBefore] = [Date.now(), delivered().length];
    const recorded = Object.fromEntries(ids.map((id) => [id, scene.checkpoint(id)?.turns.map(({ stage }) => stage)]));
    tell(`Killed ${victim.name} with ${deliveredBefore} of ${count} delivered.`);
    for (const id of ids) scene.release(id);
    await until('the batch to end', () => hasEnded, patienceMs);

    const { exitCode, json = [], stderr } = await running.done;
    const faults = exitCode === 0 ? [] : [`run --pool exited with ${exitCode}:\n${stderr}`];
    scene.git('fetch', '--quiet');
    for (const number of numbers) {
      const id = idOf(number);
      const pushes = scene.pushesOf(id);
      if (pushes.length !== 1) faults.push(`${id} was pushed ${pushes.length} times`);
      if (json.find((run) => run.id === id)?.commit !== pushes[0]) faults.push(`${id} was reported at another commit`);
      if (pushes.length === 0) continue;
      const files = scene.git('ls-tree', '-r', '--name-only', `origin/story/${id}`).split('\n');
      for (const part of [number, ...needsOf(number)])
        if (!files.includes(`src/part${part}.js`)) faults.push(`${id} lacks part ${part}`);
      for (const stage of STAGES) {
        const calls = scene.calls(id, stage);
        const finished = calls.filter(({ ended }) => ended).length;
        if (finished !== 1) faults.push(`the ${stage} of ${id} finished ${finished} turns`);
        if (recorded[id]?.includes(stage) && calls.length > 1) faults.push(`the ${stage} of ${id} was started again`);
      }
    }
    const takenOver = ids.filter((id) => new Set(scene.calls(id).map(({ machine }) => machine)).size > 1);
    if (!takenOver.includes(cutShort.id)) faults.push(`${cutShort.id} was not taken over`);
    if (scene.calls().some(({ machine, at }) => machine === victim.name && at > killedAt))
      faults.push('the dead worker started a turn');
    const turns = scene.calls();
    const cut = turns.filter(({ ended }) => !ended).length;
    return { faults, takenOver, turns: turns.length, cutShort: cut };
  } finally {
    await scene.remove();
  }
}
