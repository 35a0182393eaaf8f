import { execFileSync } from 'node:child_process';
import { readFileSync, readdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { figure, inNodeStarts, s, seconds } from '../measure.js';
import { AGENT, SUITE, storyIds } from '../scene.js';

const PACE = { TURN_SECONDS: '5', SUITE_SECONDS: '5', FILE_SECONDS: '0.2' };
const TURNS = 5;

/** Four turns and one suite in a row, with no engine. */
function bareScript({ root, env, bench }) {
  const turn = `STORYRUN_STAGE=$stage STORYRUN_OUTPUTS=$BENCH sh "$0" </dev/null`;
  const script = `for stage in implementer tester documenter verifier; do ${turn}; done; ${SUITE}`;
  return seconds(() => execFileSync('sh', ['-ec', script, AGENT], { cwd: root, env: { ...env, BENCH: bench } }));
}

/** The second story on its base, with the sandbox that `config` gives. */
async function pacedStory(scene, config, env) {
  const project = scene.project({ stories: 2, env: { ...PACE, ...env }, hasMutants: true, config });
  await project.cli('run', 'story-001');
  const took = await seconds(() => project.cli('run', 'story-002'));
  const { where, proof } = project.state('story-002');
  // Only the whole suite prints this. The sandbox lets it keep no log of its own.
  const outputs = readdirSync(join(where.dir, 'steps'), { recursive: true }).filter((file) =>
    file.endsWith('.job/stdout'),
  );
  const suites = outputs.filter((file) =>
    readFileSync(join(where.dir, 'steps', file), 'utf8').includes('The whole suite'),
  );
  return { took, suites: suites.length, mutants: proof.mutants.tried };
}

export async function paced(scene) {
  const floor = await bareScript(scene.project({ env: PACE, hasMutants: true }));
  const sandbox = { variables: ['BENCH', ...Object.keys(PACE)], readable_paths: [dirname(AGENT)] };
  const usual = await pacedStory(scene, { sandbox }, { BENCH: '/tmp' });
  const without = await pacedStory(scene, { sandbox: 'none' });
  const timed = (work, { took, mutants }) =>
    figure(work, took / floor, 1, 'times a bare script', `${s(took)} against ${s(floor)}, with ${mutants} mutants`);
  return [
    timed('One story', usual),
    timed('One story with no sandbox', without),
    figure('Whole-suite runs in a story', usual.suites, 1, 'run', 'The first story on a base adds the baseline'),
  ];
}

export async function instant(scene) {
  const ids = storyIds(6);
  const project = scene.project({ stories: ids.length });
  await project.cli('run', ids.shift());
  const { starts, detail } = await inNodeStarts(ids.length, (round) => seconds(() => project.cli('run', ids[round])));
  return [
    figure('One story of instant turns', starts / TURNS, 20, 'node starts per turn', `${TURNS} turns in ${detail}`),
  ];
}

export async function eight(scene) {
  const project = scene.project({ stories: 9, env: PACE, config: { max_parallel_stories: 8, suite_slots: 1 } });
  await project.cli('run', 'story-009');
  const before = project.count('suite');
  const took = await seconds(() => project.cli('run', ...storyIds(8)));
  // The implementer, the tester with the documenter, eight suites one after another, and the last story's verifier.
  const floor = 2 * 5 + 8 * 5 + 5;
  const detail = `${s(took)} against ${s(floor)}, with ${project.count('suite') - before} suite runs`;
  return [figure('8 stories at once', took / floor, 1.25, 'times the floor', detail)];
}
