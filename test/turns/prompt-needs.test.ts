import { readFileSync, readdirSync } from 'node:fs';
import { checkOutputs, requiredOutputsOf } from '../../src/agents/outputs/check.js';
import { GATES } from '../../src/gates/index.js';
import { packagePath } from '../../src/platform/package.js';
import { stageNamed } from '../../src/project/pipelines/schema.js';
import { rulesOf, scopeOf } from '../../src/project/stories/scope.js';
import { HONEST_WORK } from '../support/sample.js';
import { promptsOf } from './prompts.js';

const POINT = { location: 'src/slug.js', problem: 'It is wrong.', required: 'It is right.' };
const NO_PROOF = { gates: [], criteria: [], expectations: [], warnings: [], excused: [] };
const FINDING = {
  about: 'change',
  title: 'The comment on slug still says that accents are kept',
  body: 'src/slug.js:1 says that accents are kept, and they are now dropped.',
  category: 'docs-drift',
  severity: 1,
  confidence: 'high',
  paths: ['src/slug.js'],
};
const STANDARDS = Object.fromEntries(
  readdirSync(packagePath('templates/init/standards')).map((name) => [
    `.harness/standards/${name}`,
    readFileSync(packagePath(`templates/init/standards/${name}`), 'utf8'),
  ]),
);

/** A story that changed one source file, with its test and document, in a project as `init` leaves it. */
async function judgedStory() {
  const run = await promptsOf({
    files: STANDARDS,
    config: { check_commands: ['npm run lint'] },
    story: { acceptance_criteria: ['slug("Café") is "cafe"', 'A title with no accent keeps its slug'] },
  });
  await run.change({ ...HONEST_WORK.implementer, ...HONEST_WORK.tester, ...HONEST_WORK.documenter });
  run.accept('implementer', { 'summary.md': 'Slugs now drop accents. I am unsure whether ß should become ss.' });
  run.accept('documenter', { 'summary.md': 'docs/architecture.md now says that accents are dropped.' });
  const tests = [{ file: 'test/accents.test.js', test: 'accents are dropped', before: 'failed', after: 'passed' }];
  Object.assign(run.state, {
    covers: [1, 2].map((criterion) => ({ criterion, files: [tests[0].file], tests: [tests[0].test] })),
    ledger: [{ id: 'F1', by: 'inspector', finding: FINDING }],
    proof: {
      ...NO_PROOF,
      warnings: ['src/slug.js:2: no test fails when `gu` becomes `u`'],
      gates: GATES.map(({ name }) => ({ gate: name, status: 'green', summary: 'x'.repeat(45), evidence: [] })),
      criteria: [1, 2].map((criterion) => ({ criterion, status: 'proven', tests })),
    },
  });
  return run;
}

describe('the prompts of a story that changes one file', () => {
  let run: Awaited<ReturnType<typeof judgedStory>>;
  const prompts: Record<string, string> = {};
  beforeEach(async () => {
    run = await judgedStory();
    for (const { name } of run.plan.pipeline.stages) prompts[name] = await run.render(name);
  });

  it('are at most 12 KB, with the diff in them and paths as long as real ones', () => {
    const step = '/Users/alexandra.hamilton/.local/state/storyrun/runs/payments-service-3f9a1c2e/story-001/steps/012';
    for (const [stage, prompt] of Object.entries(prompts)) {
      const real = prompt.replaceAll(run.outputs, `${step}/outputs`).replaceAll(run.inputsDir, `${step}/inputs`);
      expect(real).toContain("+  return title.normalize('NFD')");
      expect(real).toContain(`${step}/outputs`);
      expect([stage, Math.max(Buffer.byteLength(real), 12_000)]).toEqual([stage, 12_000]);
    }
  });

  it('stay within that when the tests are long, by naming the file that holds the diff', async () => {
    await run.change({ 'test/long.test.js': '// One of many lines of a test.\n'.repeat(250) });
    for (const stage of ['inspector', 'verifier']) {
      const prompt = await run.render(stage);
      expect(Buffer.byteLength(prompt)).toBeLessThanOrEqual(12_000);
      expect(prompt).toContain('added `test/long.test.js`');
      expect(readFileSync(/The diff is in `(.*?)`/.exec(prompt)![1], 'utf8')).toContain('One of many lines');
    }
  });

  it('begin with the same bytes, up to the end of the story and the standards, in every stage and attempt', async () => {
    Object.assign(run.state, { attempt: 2, guidance: { stage: 'implementer', issues: [POINT] } });
    run.state.messages.push({ text: 'Be brief.', at: 0, via: 'steer' });
    const later = await run.render('implementer', { situation: 'It died.' });
    const [shared] = later.split('You are the implementer');
    expect(shared).toMatch(/keeps its slug[^]*Never weaken, skip or delete a test/);
    for (const prompt of Object.values(prompts)) expect(prompt.slice(0, shared.length)).toBe(shared);
  });

  it('tell each writer who writes the rest, and the inspector what the implementer doubts', () => {
    expect(prompts.implementer).toContain('the tester writes the tests, and the documenter writes the documents');
    expect(prompts.documenter).toMatch(/the documents: .* and the changelog\n[^]*the implementer writes the source/);
    expect(prompts.inspector).toContain('unsure whether ß should become ss');
  });
});

it('speaks of no documenter where none has a turn', async () => {
  for (const story of [{ pipeline: 'quick' }, { scope: { modify: ['src/', 'test/'] } }]) {
    const prompt = await (await promptsOf({ story })).render('implementer');
    expect(prompt).toContain('the tester writes the tests.');
    expect(prompt).not.toContain('documenter');
  }
});

it('gives the changelog to the stage that writes documents, or else to the one that writes source', async () => {
  const { plan } = await promptsOf();
  const ownersOf = (path: string, pipeline = plan.pipeline) =>
    pipeline.stages
      .filter((stage) => rulesOf(scopeOf({ ...plan, pipeline })).owns(stage, path))
      .map(({ name }) => name);
  for (const path of ['CHANGELOG.md', 'History.md', 'CHANGES.rst', 'NEWS', '.changeset/brave-owls.md'])
    expect([path, ...ownersOf(path)]).toEqual([path, 'documenter']);
  for (const path of ['changelog.js', 'history/index.js', 'src/CHANGELOG.md'])
    expect([path, ...ownersOf(path)]).toEqual([path, 'implementer']);
  const stages = plan.pipeline.stages.filter(({ name }) => name !== 'documenter');
  expect(ownersOf('CHANGELOG.md', { ...plan.pipeline, stages })).toEqual(['implementer']);
});

it("gives the verifier the story and the standards once, even if the project's own prompt leaves them out", async () => {
  const standard = { '.harness/standards/names.md': 'Names are whole words.' };
  const own = { '.harness/prompts/verifier.md': '{{> parts/setting.md}}\n\nBe strict.\n\n{{> parts/judging.md}}\n' };
  for (const files of [standard, { ...standard, ...own }]) {
    const story = { acceptance_criteria: ['A slug has no accent.'] };
    const prompt = await (await promptsOf({ files, story })).render('verifier');
    expect(prompt.match(/A slug has no accent|Names are whole words/g)).toHaveLength(2);
  }
});

it('explains disputes only to a stage that has a point which it may dispute', async () => {
  const run = await promptsOf();
  const speaksOfIt = async (...issues: object[]) => {
    run.state.guidance = issues.length > 0 ? { stage: 'implementer', issues: issues as never } : null;
    return /dispute it in|"disputes"/.test(await run.render('implementer'));
  };
  expect(await speaksOfIt()).toBe(false);
  expect(await speaksOfIt({ ...POINT, gate: true })).toBe(false);
  expect(await speaksOfIt({ ...POINT, ruling: { ruling: 'upheld', reason: 'It is.' } })).toBe(false);
  expect(await speaksOfIt(POINT)).toBe(true);
  run.plan.pipeline.stages = run.plan.pipeline.stages.filter(({ name }) => name !== 'adjudicator');
  expect(await speaksOfIt(POINT)).toBe(false);
});

it('has the tester rely on a type check only if the project has one', async () => {
  const run = await promptsOf();
  const relies = async (...commands: string[]) => {
    run.plan.config.check_commands = commands;
    return (await run.render('tester')).includes('@ts-expect-error');
  };
  expect([await relies(), await relies('npm run lint'), await relies('npx prettier -c .')]).toEqual([
    false,
    false,
    false,
  ]);
  for (const command of ['npx tsc --noEmit', 'npm run typecheck', 'npm run test:types', 'uv run mypy src'])
    expect([command, await relies('npm run lint', command)]).toEqual([command, true]);
});

it('gives readers neither the suite nor the checks, and no rule that running one test would break', async () => {
  const run = await promptsOf({ config: { test_command: 'make dist test', check_commands: ['make format'] } });
  expect(await run.render('implementer')).toMatch(/make dist test[^]*make format/);
  for (const stage of ['inspector', 'verifier', 'adjudicator']) {
    const prompt = await run.render(stage);
    expect(prompt).not.toMatch(/make dist|make format|Change nothing/);
    expect(prompt).toMatch(/`node \{test\}`[^]*You may run a test there even if it builds/);
  }
});

it("shows a verdict's fields when they can be used, in a form that the engine accepts", async () => {
  const run = await promptsOf({ story: { scope: { modify: ['src/'] } } });
  const fieldsShown = async () => {
    const [, guide] = (await run.render('verifier')).split('### `verdict.json`');
    const fields = [...guide.matchAll(/^- [^`\n]*`(".*?)`/gm)].map(([, field]) => JSON.parse(`{${field}}`));
    return Object.assign(JSON.parse(/```json\n(.*)/.exec(guide)![1]), ...fields);
  };
  const ALWAYS = ['status', 'criteria', 'category', 'issues', 'unfinishable', 'findings'];
  run.state.used.widenings = 5;
  expect(Object.keys(await fieldsShown())).toEqual(ALWAYS);

  run.state.used.widenings = 0;
  Object.assign(run.state, {
    guidance: { stage: 'implementer', issues: [POINT] },
    proof: { ...NO_PROOF, warnings: ['Odd.'], expectations: [{ id: 'a', file: 'a', detail: 'd' }] },
    ledger: [{ id: 'F1', by: 'inspector', finding: FINDING }],
  });
  const verdict = await fieldsShown();
  const schema = JSON.parse(readFileSync(`${run.inputsDir}/schema-verdict.json`, 'utf8'));
  expect(Object.keys(verdict).sort()).toEqual(Object.keys(schema.properties).sort());
  const required = requiredOutputsOf(run.plan, stageNamed(run.plan.pipeline, 'verifier'));
  expect(checkOutputs(required, { 'verdict.json': JSON.stringify(verdict) }, () => true)).toEqual({
    kind: 'valid',
    verdict,
  });
});

it('renders a prompt that was copied or frozen before there was a shared part, with each section once', async () => {
  const old =
    '{{> parts/setting.md}}\n\n## Your job\n\nTest.\n\n{{story}}\n\n{{standards}}\n\n{{> parts/closing.md}}\n';
  const run = await promptsOf({ files: { ...STANDARDS, '.harness/prompts/tester.md': old } });
  delete run.plan.prompts['parts/shared.md'];
  const prompt = await run.render('tester', { situation: 'It died.' });
  expect(prompt).toMatch(/^You are the tester .* nobody will answer/);
  expect(prompt.match(/^## .*/gm)).toEqual(
    ['Why this stage runs again', 'Your job', 'The story', 'Standards', 'Rules', 'Your outputs'].map(
      (one) => `## ${one}`,
    ),
  );
});
