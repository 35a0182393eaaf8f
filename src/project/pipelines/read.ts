import { z } from 'zod';
import { messageOf } from '../../platform/errors.js';
import { nameOf, quoted, suggest, type Path, type Reading } from '../../platform/yaml/problem.js';
import { readWith } from '../../platform/yaml/read.js';
import { pathsIn } from '../stories/path-entry.js';
import {
  isAdjudicator,
  isJudge,
  isResolver,
  isWriter,
  pipelineSchema,
  pipelineSchemaWith,
  type KnownGate,
  type Pipeline,
  type Stage,
} from './schema.js';

type Faults = Generator<{ path: Path; message: string }>;

/** Accepts the names from level-five, an earlier tool, where the `story` pipeline is `story-workflow`. */
export const pipelineName = (workflow: string): string => workflow.replace(/^(story|refactor)-workflow$/, '$1');

/** `prompts` are the names of the prompt files that exist. Without `gates`, the names of gates are not checked. */
export function readPipeline(text: string, name: string, prompts: string[], gates?: KnownGate[]): Reading<Pipeline> {
  const reading = readWith(gates ? pipelineSchemaWith(gates) : pipelineSchema, text);
  if (!reading.value) return { ...reading, value: undefined };
  const pipeline = { ...reading.value, name };
  for (const { guard } of pipeline.stages) if (guard) guard.deny_paths = pathsIn(guard.deny_paths);
  for (const { path, message } of [
    ...stageFaults(pipeline, prompts),
    ...orderFaults(pipeline),
    ...besideFaults(pipeline),
    ...ownerFaults(pipeline),
    ...gateFaults(pipeline, gates ?? []),
  ])
    reading.errors.push({ line: reading.lineOf(path), message: `${nameOf(path)}: ${message}` });
  return { ...reading, value: pipeline };
}

function* stageFaults({ stages }: Pipeline, prompts: string[]): Faults {
  for (const [at, stage] of stages.entries()) {
    if (stages.findIndex(({ name }) => name === stage.name) < at)
      yield { path: ['stages', at, 'name'], message: `an earlier stage is also named ${stage.name}.` };
    if (!prompts.includes(stage.prompt)) {
      const known = prompts.filter((prompt) => !prompt.includes('/'));
      const message = `there is no .harness/prompts/${stage.prompt}. ${suggest(stage.prompt, known)}`;
      yield { path: ['stages', at, 'prompt'], message };
    }
    for (const [index, { file, schema }] of stage.outputs.entries()) {
      const path = ['stages', at, 'outputs', index];
      if (stage.outputs.findIndex((output) => output.file === file) < index)
        yield { path, message: `${file} is listed twice.` };
      if (file === 'blocked.json') yield { path, message: 'blocked.json is kept for an agent that cannot go on.' };
      try {
        if (typeof schema !== 'string') z.fromJSONSchema(schema);
      } catch (error) {
        yield { path: [...path, 'schema'], message: `this JSON Schema cannot be used: ${messageOf(error)}.` };
      }
    }
  }
}

function* orderFaults({ stages }: Pipeline): Faults {
  if (!stages.some(isWriter)) yield { path: ['stages'], message: 'expected a stage that writes something.' };
  if (!stages.some(isJudge)) yield { path: ['stages'], message: 'expected a last stage with a `verdict` output.' };
  for (const [at, stage] of stages.entries()) {
    const path = ['stages', at];
    const reader = stages.slice(0, at).find((earlier) => !isWriter(earlier));
    if (isJudge(stage) && !stages.slice(at + 1).every(isAdjudicator))
      yield {
        path,
        message: `${stage.name} gives a verdict, which only the last stage may do, apart from one that gives a ruling.`,
      };
    if (stage.outputs.some(({ schema, optional }) => schema === 'verdict' && optional))
      yield { path, message: 'the verdict cannot be optional.' };
    if (
      isAdjudicator(stage) &&
      (isWriter(stage) || stage.outputs.some(({ schema, optional }) => schema === 'ruling' && optional))
    )
      yield {
        path,
        message: `${stage.name} gives a ruling, so it may write nothing, and the ruling cannot be optional.`,
      };
    if (isJudge(stage) && isWriter(stage))
      yield { path: [...path, 'writes'], message: `${stage.name} gives the verdict, so it may write nothing.` };
    else if (isWriter(stage) && reader)
      yield { path, message: `${stage.name} writes, so it must come before ${reader.name}, which only reads.` };
  }
}

function* besideFaults({ stages }: Pipeline): Faults {
  for (const at of stages.keys()) {
    const message = besideFault(stages, at);
    if (message) yield { path: ['stages', at, 'beside'], message };
  }
}

function besideFault(stages: Stage[], at: number): string | undefined {
  const stage = stages[at] as Stage;
  const { name, beside } = stage;
  if (beside === undefined) return undefined;
  const others = stages.filter((one) => one !== stage);
  const other = others.find((one) => one.name === beside);
  if (beside === name) return `${name} cannot work beside itself. Name the stage before it.`;
  if (!other) {
    const writers = others.filter(isWriter).map((one) => one.name);
    return `there is no stage named ${quoted(beside)}. ${suggest(beside, writers)}`;
  }
  const reader = [stage, other].find((one) => !isWriter(one));
  if (reader) return `${reader.name} only reads, and \`beside\` is for two stages that write. Leave it out.`;
  const resolver = [stage, other].find(isResolver);
  if (resolver) return `${resolver.name} resolves conflicts, and works alone. Leave \`beside\` out.`;
  if (other !== stages[at - 1]) return `to work beside ${beside}, ${name} must be listed right after it.`;
  if (other.beside)
    return `${beside} is already beside ${other.beside}, and only two stages work at once. Leave one out.`;
  return undefined;
}

function* ownerFaults({ stages, routes, gates }: Pipeline): Faults {
  const writers = stages.filter(isWriter).map(({ name }) => name);
  const owners = [
    ...Object.entries(routes).map(([category, { stage }]) => ({ path: ['routes', category, 'stage'], stage })),
    ...Object.entries(gates).map(([gate, { owner }]) => ({ path: ['gates', gate, 'owner'], stage: owner })),
  ];
  for (const { path, stage } of owners)
    if (!writers.includes(stage))
      yield { path, message: `${quoted(stage)} is not a stage that writes. ${suggest(stage, writers)}` };
  if (Object.keys(routes).length === 0) yield { path: ['routes'], message: 'expected at least one route.' };
}

function* gateFaults({ stages, gates }: Pipeline, known: KnownGate[]): Faults {
  for (const { name, needsOutput } of known)
    if (
      gates[name] &&
      needsOutput &&
      !stages.some(({ outputs }) => outputs.some(({ schema }) => schema === needsOutput))
    )
      yield { path: ['gates', name], message: `this gate needs a stage with a \`${needsOutput}\` output.` };
}
