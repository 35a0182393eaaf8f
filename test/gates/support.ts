import { join } from 'node:path';
import { excludedPaths } from '../../src/gates/trees/copied-files.js';
import { makeCandidate } from '../../src/gates/commit/candidate.js';
import { runBaseline } from '../../src/gates/baseline/baseline.js';
import { GATES } from '../../src/gates/index.js';
import { runGates } from '../../src/gates/run.js';
import { openWorkspace } from '../../src/platform/git/workspace/workspace.js';
import { stepJobs } from '../../src/platform/jobs/step.js';
import { configSchema } from '../../src/project/config/schema.js';
import { makeRepo, writeFiles } from '../support/repo.js';

const HEAD = "import assert from 'node:assert';\nimport { describe, test } from 'node:test';\n";

/** A test file that imports `names` from `from`. */
export const testFile = (body, names = 'slug', from = '../src/slug.js') =>
  `${HEAD}import { ${names} } from '${from}';\n\n${body}\n`;

export const LOWER = "test('lowers case', () => {\n  assert.equal(slug('Hello'), 'hello');\n});\n";
export const SPACES = "test('joins words', () => {\n  assert.equal(slug('a b'), 'a-b');\n});\n";
export const ACCENTS = "test('drops accents', () => {\n  assert.equal(slug('Café'), 'cafe');\n});\n";

export const source = (...steps) =>
  `export function slug(text) {\n${steps.map((step) => `  ${step}\n`).join('')}  return text;\n}\n`;
export const [TO_LOWER, TO_DASHES, TO_PLAIN] = [
  'text = text.toLowerCase();',
  "text = text.replaceAll(' ', '-');",
  "text = text.normalize('NFD').replace(/\\p{M}/gu, '');",
];

export const REPORTING = 'node --test --test-reporter=junit --test-reporter-destination=junit.xml';
export const manifest = (scripts = {}, more = {}) =>
  `${JSON.stringify({ type: 'module', scripts, ...more }, null, 2)}\n`;

export const PROJECT = {
  'package.json': manifest(),
  'src/slug.js': source(TO_LOWER, TO_DASHES),
  'test/slug.test.js': testFile(LOWER + SPACES),
};

/** An honest change, with its test. */
export const FEATURE = {
  'src/slug.js': source(TO_PLAIN, TO_LOWER, TO_DASHES),
  'test/accents.test.js': testFile(ACCENTS),
};
/** The same, but words are no longer joined. */
export const REGRESSION = { ...FEATURE, 'src/slug.js': source(TO_PLAIN, TO_LOWER) };

export const NO_REPORT = { test_command: 'node --test test/', test_report: undefined };
export const SELECTION = { test_selection_command: 'node {test}' };
export const ALL_GATES = GATES.filter(({ kind }) => kind === 'test').map(({ name }) => name);

/** A run's gates on a real repository, with no engine around them. */
export async function openGates(
  files = {},
  config = {},
  { repo = makeRepo({ ...PROJECT, ...files }), run = 'run', env = {} } = {},
) {
  const defaults = { test_command: `${REPORTING} test/`, test_report: 'junit.xml', sandbox: 'none' };
  const settings = configSchema.parse({ ...defaults, ...config });
  const project = { root: repo.top, top: repo.top };
  const runDir = join(repo.dir, run);
  const workspace = await openWorkspace({
    project,
    dir: runDir,
    branch: 'story/one',
    env: repo.env,
    exclude: excludedPaths(settings),
  });
  await workspace.ensure(repo.base);

  const notes = [];
  const candidates = {};
  let steps = 0;
  const newContext = (step = ++steps) => ({
    step: stepJobs({ dir: join(runDir, 'steps', String(step)), note: async (text) => void notes.push(text) }),
    workspace,
    project,
    config: settings,
    env: { ...repo.env, ...env },
    homeDir: join(repo.dir, 'home'),
    runDir,
    resultsDir: join(repo.dir, 'results'),
    nonce: run,
    withSuiteSlot: (work) => work(),
    freeCores: () => 1,
  });
  /** The base with `changes`. */
  const treeWith = async (changes) => {
    await workspace.restore(await workspace.treeOf(repo.base));
    writeFiles(workspace.worktreeDir, changes);
    return workspace.snapshot(`change-${++steps}`);
  };
  const commit = async (changes) =>
    makeCandidate(newContext(), { tree: await treeWith(changes), parent: repo.base, message: 'one: A change' });

  /** Runs the gates on the base with `changes`. Criterion 1 is covered by `cites`. */
  async function judge(changes, { cites = ['test/accents.test.js'], step, budget = 0, ...more } = {}) {
    const tree = await treeWith(changes);
    const candidate = (candidates[tree] ??= await workspace.commitTree(tree, repo.base, 'A change'));
    const asked = {
      gates: ALL_GATES,
      covers: [{ criterion: 1, files: cites }],
      removesTests: [],
      allowRed: false,
      ...more,
    };
    const proof = await runGates(
      { ...newContext(step), config: { ...settings, proof_budget_seconds: budget } },
      { base: repo.base, candidate },
      asked,
    );
    const gate = Object.fromEntries(proof.gates.map((one) => [one.gate, one]));
    const red = proof.gates.filter(({ status }) => status === 'red').map((one) => one.gate);
    // What stops the change under a verifier that passes everything and ties nothing.
    return { ...proof, gate, red, stops: [...red, ...proof.expectations.map(({ id }) => id)] };
  }
  const baseline = (allowRed = false) =>
    runBaseline(newContext(), repo.base, { allowRed, commitMessage: 'one: A change' });
  return { repo, workspace, notes, newContext, treeWith, commit, judge, baseline };
}
