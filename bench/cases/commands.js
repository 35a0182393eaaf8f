import { figure, median, nodeStart, s, seconds } from '../measure.js';
import { copyRun } from '../copies.js';
import { storyIds } from '../scene.js';

export async function commands(scene) {
  const project = scene.project();
  await project.cli('run', 'story-001');
  for (const id of storyIds(999, 2)) copyRun(project, 'story-001', id);
  const listed = JSON.parse(await project.cli('status', '--json')).length;
  const start = await nodeStart();
  const inStarts = async (work, most, ...args) => {
    const took = await median(11, () => seconds(() => project.cli(...args)));
    return figure(work, took / start, most, 'node starts', `${s(took)}; a node start is ${s(start)}`);
  };
  return [await inStarts(`status with ${listed} runs`, 10, 'status'), await inStarts('--help', 2, '--help')];
}

export async function coldStart(scene) {
  const took = await median(5, () => {
    scene.cli('down');
    return seconds(() => scene.up());
  });
  const start = await nodeStart();
  return [
    figure('Cold start of the engine', took / start, 45, 'node starts', `${s(took)}; a node start is ${s(start)}`),
  ];
}
