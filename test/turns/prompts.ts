import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { GATES } from '../../src/gates/index.js';
import { openWorkspace } from '../../src/platform/git/workspace/workspace.js';
import { loadPlan } from '../../src/project/plan/load.js';
import { initialState } from '../../src/run/state/state.js';
import { renderPrompt } from '../../src/turns/prompt/render.js';
import { workplace, write } from '../agents/turns.js';
import { SAMPLE_CONFIG, SAMPLE_FILES, sampleStory } from '../support/sample.js';

/** The sample project with a real workspace, and the prompts of a run on it. `history` holds further commits. */
export async function promptsOf({ files = {}, config = {}, story = {}, history = [] as object[] } = {}) {
  const place = workplace((HOME) => ({ agent: { driver: 'claude' }, env: { HOME, PATH: process.env.PATH! } }));
  const { tree: root, outputs: outputsDir, env } = place;
  const writeIn = (folder: string, files: object) =>
    Object.entries(files).forEach(([name, content]) => write(join(folder, name), content));
  writeIn(root, {
    ...SAMPLE_FILES,
    '.harness/config.yaml': { ...SAMPLE_CONFIG, ...config },
    '.harness/stories/story-001.yaml': { ...sampleStory('story-001'), ...story },
    ...files,
  });
  write(join(place.home, '.gitconfig'), '[user]\nname = Test\nemail = test@example.com\n');
  const commit = 'git init -q && git add -A && git commit -qm base && git rev-parse HEAD';
  let base = '';
  for (const edits of [{}, ...history]) {
    writeIn(root, edits);
    base = execFileSync('sh', ['-c', commit], { cwd: root, env, encoding: 'utf8' }).trim();
  }

  const project = { root, top: root };
  const { plan } = await loadPlan(project, '.harness/stories/story-001.yaml', { gates: GATES });
  const workspace = openWorkspace({ project, dir: join(place.root, 'run'), branch: 'story/1', env, exclude: [] });
  await workspace.ensure(base);
  const state = initialState({ id: 'story-001', base, where: { root: '/repo', top: '/repo' } } as never);
  state.tree = state.stageStart = await workspace.treeOf(base);
  const inputsDir = join(place.root, 'inputs');
  const earlier = [];

  return {
    ...place,
    plan,
    state,
    inputsDir,
    worktreeDir: workspace.worktreeDir,
    async change(files: object) {
      writeIn(workspace.worktreeDir, files);
      state.tree = await workspace.snapshot('turn');
    },
    accept(stage: string, files: object) {
      const dir = join(place.root, `kept-${earlier.length}`);
      writeIn(dir, files);
      earlier.push({ stage, attempt: state.attempt, dir });
    },
    render: (stage: string, more = {}) =>
      renderPrompt({
        plan,
        state,
        step: { kind: 'turn', id: 1, stage, ...more },
        workspace,
        outputsDir,
        inputsDir,
        earlier,
      }),
  };
}
