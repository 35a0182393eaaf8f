import { readFileSync } from 'node:fs';
import { parse } from 'yaml';
import { configSchema } from '../../src/project/config/schema.js';
import { pipelineSchema } from '../../src/project/pipelines/schema.js';
import { planChanges } from '../../src/project/plan/changes.js';

const pipeline = pipelineSchema.parse(
  parse(readFileSync(new URL('../../pipelines/story.yaml', import.meta.url), 'utf8')),
);
const frozen = () => ({
  format: 1,
  story: { story: { id: 's', title: 'Slugs' }, acceptance_criteria: ['one', 'two'] },
  storyFile: 's.yaml',
  storyText: '',
  config: configSchema.parse({ test_command: 'npm test', max_run_cost_usd: 5, env: { TOKEN: 'old-secret' } }),
  pipeline: structuredClone({ ...pipeline, name: 'story' }),
  prompts: { 'tester.md': 'Test.' },
  standards: [{ name: 'style.md', text: 'Short.' }],
});

it.each(
  [
    [(plan) => (plan.storyText = '# a comment'), [], false],
    [
      (plan) => (plan.story.acceptance_criteria[1] = 'three'),
      ['story: acceptance_criteria lost "two"', 'story: acceptance_criteria gained "three"'],
      true,
    ],
    [(plan) => plan.story.acceptance_criteria.reverse(), ['story: acceptance_criteria was rearranged'], true],
    [(plan) => (plan.story.story.description = 'Why'), ['story: story.description is "Why" (was not set)'], true],
    [
      (plan) => (plan.story.technical_plan = { implementation_steps: ['Parse'] }),
      ['story: technical_plan.implementation_steps gained "Parse"'],
      true,
    ],
    [(plan) => (plan.story.story.title = 'URLs'), ['story: story.title is "URLs" (was "Slugs")'], false],
    [(plan) => (plan.story.scope = { modify: ['lib/'] }), ['story: scope.modify gained "lib/"'], false],
    [(plan) => (plan.story.no_failing_test = 'A bump'), ['story: no_failing_test is "A bump" (was not set)'], false],
    [(plan) => delete plan.config.max_run_cost_usd, ['config: max_run_cost_usd was removed'], false],
    [(plan) => (plan.config.env.TOKEN = 'new-secret'), ['config: env.TOKEN was edited'], false],
    [
      (plan) => (plan.pipeline.stages[1].effort = 'low'),
      ['pipeline: stages.tester.effort is "low" (was "xhigh")'],
      false,
    ],
    [(plan) => (plan.pipeline.name = 'quick'), ['pipeline: quick replaces story'], false],
    [(plan) => (plan.prompts['tester.md'] += '!'), ['prompts: tester.md was edited'], false],
    [
      (plan) => (plan.standards[0].name = 'prose.md'),
      ['standards: style.md was removed', 'standards: prose.md was added'],
      false,
    ],
  ].map(([edit, changes, rework]) => ({ edit, changes, rework })),
)('says $changes, with rework $rework', ({ edit, changes, rework }) => {
  const edited = frozen();
  edit(edited);
  const onlySpending = changes.join() === 'config: max_run_cost_usd was removed';
  expect(planChanges(frozen(), edited)).toEqual({ changes, rework, onlySpending });
});
