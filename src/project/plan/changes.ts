import { isMap } from '../../platform/json.js';
import { oneLine } from '../../platform/text.js';
import type { Plan } from './plan.js';

export interface PlanChanges {
  /** One line each, for the person and the log. */
  changes: string[];
  /** The story asks for different work, so the writing stages have to see it again. */
  rework: boolean;
  /** Only who works and what may be spent have changed, so what was proven and judged still stands. */
  onlySpending: boolean;
}

/** Keys of a story that say what to build. The others only name it, or say what is allowed. */
const WORK_KEYS = [
  'story.description',
  'opening',
  'acceptance_criteria',
  'checks',
  'tasks',
  'verification_requirements',
  'constraints',
  'technical_plan',
];

const SPENDING_KEY =
  /^(stages\.[^.]+\.)?(agent|fallback_agent|model|effort|max_(retries|reruns|run_seconds|(run|turn)_cost_usd))(\.|$)/;

interface Difference {
  path: string[];
  before: unknown;
  after: unknown;
}

function differences(before: unknown, after: unknown, path: string[] = []): Difference[] {
  const [old, now] = [before ?? {}, after ?? {}];
  if (isMap(old) && isMap(now)) {
    return Object.keys({ ...old, ...now }).flatMap((key) => differences(old[key], now[key], [...path, key]));
  }
  return JSON.stringify(before) === JSON.stringify(after) ? [] : [{ path, before, after }];
}

const shown = (json: string): string => oneLine(json, 160);

function describeList(name: string, before: unknown[], after: unknown[]): string[] {
  const [old = [], now = []] = [before, after].map((list) => list.map((item) => JSON.stringify(item)));
  const lines = [
    ...old.filter((item) => !now.includes(item)).map((item) => `${name} lost ${shown(item)}`),
    ...now.filter((item) => !old.includes(item)).map((item) => `${name} gained ${shown(item)}`),
  ];
  return lines.length > 0 ? lines : [`${name} was rearranged`];
}

function describe(part: string, { path, before, after }: Difference): string[] {
  const name = `${part}: ${path.join('.')}`;
  const [old, now] = [before ?? [], after ?? []];
  if (Array.isArray(old) && Array.isArray(now)) return describeList(name, old, now);
  if (after === undefined) return [`${name} was removed`];
  const [was, is] = [before === undefined ? 'not set' : shown(JSON.stringify(before)), shown(JSON.stringify(after))];
  // Variables may be secrets, and two long texts may differ only past what is shown.
  return [path[0] === 'env' || was === is ? `${name} was edited` : `${name} is ${is} (was ${was})`];
}

function describeFiles(part: string, before: Record<string, string>, after: Record<string, string>): string[] {
  return differences(before, after).map(({ path, before: old, after: now }) => {
    const verb = old === undefined ? 'added' : now === undefined ? 'removed' : 'edited';
    return `${part}: ${path.join()} was ${verb}`;
  });
}

/** Lists what a person changed between two versions of a run's plan. Comments and layout do not count. */
export function planChanges(before: Plan, after: Plan): PlanChanges {
  const story = differences(before.story, after.story);
  const pipelineOf = ({ pipeline }: Plan): unknown => ({
    ...pipeline,
    order: pipeline.stages.map(({ name }) => name).join(', '),
    stages: Object.fromEntries(pipeline.stages.map((stage) => [stage.name, stage])),
  });
  const standardsOf = ({ standards }: Plan): Record<string, string> =>
    Object.fromEntries(standards.map(({ name, text }) => [name, text]));
  const pipeline =
    before.pipeline.name === after.pipeline.name
      ? differences(pipelineOf(before), pipelineOf(after)).flatMap((change) => describe('pipeline', change))
      : [`pipeline: ${after.pipeline.name} replaces ${before.pipeline.name}`];
  const config = differences(before.config, after.config);
  const others = [
    ...pipeline,
    ...describeFiles('prompts', before.prompts, after.prompts),
    ...describeFiles('standards', standardsOf(before), standardsOf(after)),
  ];
  return {
    changes: [
      ...story.flatMap((change) => describe('story', change)),
      ...config.flatMap((change) => describe('config', change)),
      ...others,
    ],
    onlySpending:
      story.length + others.length === 0 &&
      config.length > 0 &&
      config.every(({ path }) => SPENDING_KEY.test(path.join('.'))),
    rework: story.some(({ path }) => WORK_KEYS.some((key) => `${path.join('.')}.`.startsWith(`${key}.`))),
  };
}
