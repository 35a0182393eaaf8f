import { z } from 'zod';
import { messageOf } from '../../platform/errors.js';
import { cleanPattern } from '../../platform/files/patterns.js';
import { oneLine } from '../../platform/text.js';
import type { Output, Stage } from '../../project/pipelines/schema.js';
import type { Plan } from '../../project/plan/plan.js';
import { analysisSchema, citationFaults, type Analysis } from './analysis.js';
import { contractFaults, reviewFaults, specFaults } from './build-faults.js';
import {
  contractSchema,
  reviewSchema,
  scorecardSchema,
  specSchema,
  type Contract,
  type Review,
  type Scorecard,
  type Spec,
} from './build.js';
import { coverFaults, scorecardFaults, storyFaults, verdictFaults } from './faults.js';
import { pipelineFaults, salvageFrom, type Salvage } from './findings-faults.js';
import { inspectionSchema, rulingSchema, type Inspection, type Ruling } from './findings.js';
import type { RequiredOutputs } from './required.js';
import {
  blockedSchema,
  notesSchema,
  testsSchema,
  verdictSchema,
  type Cover,
  type Notes,
  type Verdict,
} from './schemas.js';

export const BLOCKED_FILE = 'blocked.json';
export const MAX_OUTPUT_BYTES = 256_000;

export interface ValidOutputs {
  kind: 'valid';
  covers?: Cover[];
  notes?: Notes;
  verdict?: Verdict;
  inspection?: Inspection;
  ruling?: Ruling;
  spec?: Spec;
  contract?: Contract;
  review?: Review;
  scorecard?: Scorecard;
  analysis?: Analysis;
}
export type TurnOutputs =
  ValidOutputs | { kind: 'blocked'; reason: string } | { kind: 'invalid'; problems: string[]; salvage?: Salvage };

/** By file name, the file's text or why it cannot be used. Missing files have no entry. */
export type OutputFiles = Record<string, string | { problem: string }>;

export function requiredOutputsOf(
  { story, requests, pipeline, pipelines, taskRun, build }: Plan,
  { outputs, scores }: Stage,
  ties?: string[],
): RequiredOutputs {
  return {
    format: 1,
    outputs,
    criteria: story.acceptance_criteria.length,
    requests,
    categories: Object.keys(pipeline.routes),
    ties,
    maxSprints: build?.settings.max_sprints,
    scores,
    pipelines,
    terms: taskRun?.terms,
    runs: taskRun?.tally?.runs,
  };
}

export function schemaOf(schema: Exclude<Output['schema'], 'text' | 'story'>): z.ZodType {
  return typeof schema === 'string'
    ? {
        tests: testsSchema,
        notes: notesSchema,
        verdict: verdictSchema,
        findings: inspectionSchema,
        ruling: rulingSchema,
        spec: specSchema,
        contract: contractSchema,
        review: reviewSchema,
        scorecard: scorecardSchema,
        analysis: analysisSchema,
      }[schema]
    : z.fromJSONSchema(schema);
}

export function checkOutputs(
  required: RequiredOutputs,
  files: OutputFiles,
  isProjectFile: (path: string) => boolean,
): TurnOutputs {
  const problems: string[] = [];
  function read<T>(
    file: string,
    schema: z.ZodType<T> | 'text',
    rules: (value: T) => string[] = () => [],
  ): T | undefined {
    const { value, faults } = parse(files[file], schema);
    problems.push(
      ...(value === undefined ? faults : rules(value)).slice(0, 20).map((fault) => `${file}: ${oneLine(fault, 300)}`),
    );
    return value;
  }

  if (BLOCKED_FILE in files) {
    const blocked = read(BLOCKED_FILE, blockedSchema);
    return blocked ? { kind: 'blocked', reason: blocked.reason } : { kind: 'invalid', problems };
  }
  const valid: ValidOutputs = { kind: 'valid' };
  for (const { file, schema, optional } of required.outputs) {
    if (optional && !(file in files)) continue;
    if (schema === 'tests')
      valid.covers = read(file, testsSchema, ({ covers }) => coverFaults(covers, required, isProjectFile))?.covers.map(
        tidyCover,
      );
    else if (schema === 'verdict')
      valid.verdict = read(file, verdictSchema, (verdict) => verdictFaults(verdict, required));
    else if (schema === 'findings')
      valid.inspection = read(file, inspectionSchema, ({ findings }) => pipelineFaults(findings, required.pipelines));
    else if (schema === 'story') read<string>(file, 'text', (text) => storyFaults(text, required, isProjectFile));
    else if (schema === 'ruling') valid.ruling = read(file, rulingSchema);
    else if (schema === 'spec') valid.spec = read(file, specSchema, (spec) => specFaults(spec, required.maxSprints));
    else if (schema === 'contract') valid.contract = read(file, contractSchema, contractFaults);
    else if (schema === 'review') valid.review = read(file, reviewSchema, reviewFaults);
    else if (schema === 'scorecard')
      valid.scorecard = read(file, scorecardSchema, (card) => scorecardFaults(card, required));
    else if (schema === 'analysis')
      valid.analysis = read(file, analysisSchema, (one) => citationFaults(one, required.runs));
    else if (schema === 'notes') valid.notes = read(file, notesSchema);
    else read(file, schema === 'text' ? schema : schemaOf(schema));
  }
  if (problems.length === 0) return valid;
  const withFindings = required.outputs.find(({ schema }) => schema === 'findings' || schema === 'verdict');
  const salvage = withFindings && salvageFrom(parse(files[withFindings.file], z.unknown()).value, required.pipelines);
  const hasSalvage = salvage && salvage.findings.length + salvage.refused.length > 0;
  return { kind: 'invalid', problems, ...(hasSalvage && { salvage }) };
}

function parse<T>(
  text: OutputFiles[string] | undefined,
  schema: z.ZodType<T> | 'text',
): { value?: T; faults: string[] } {
  if (text === undefined) return { faults: ['is missing'] };
  if (typeof text !== 'string') return { faults: [text.problem] };
  if (text.trim() === '') return { faults: ['is empty'] };
  if (schema === 'text') return { value: text as T, faults: [] };
  let json: unknown;
  try {
    // Models often write null for a field that they mean to leave out.
    json = JSON.parse(text.trim(), (key, value: unknown) => (value === null && key !== '' ? undefined : value));
  } catch (error) {
    return { faults: [`is not JSON: ${messageOf(error)}`] };
  }
  const { data, error } = schema.safeParse(json);
  return {
    value: data,
    faults: error?.issues.map(({ path, message }) => `${z.core.toDotPath(path) || 'the value'}: ${message}`) ?? [],
  };
}

const tidyCover = (cover: Cover): Cover => ({ ...cover, files: cover.files?.map(cleanPattern) });

/** The names of the files that the engine reads in a turn's outputs folder. */
export const filesOf = ({ outputs }: RequiredOutputs): string[] => [BLOCKED_FILE, ...outputs.map(({ file }) => file)];
