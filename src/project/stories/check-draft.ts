import { posix } from 'node:path';
import { z } from 'zod';
import { cleanPattern } from '../../platform/files/patterns.js';
import { nameOf, quoted, suggest, type Path, type Problem, type Reading } from '../../platform/yaml/problem.js';
import { readWith } from '../../platform/yaml/read.js';
import { pathProblem } from '../config/paths.js';
import { isWriter, hasOutput } from '../pipelines/schema.js';
import type { DraftRules } from '../plan/plan.js';
import { dependencyFaults, shareCriteria, type Drafted, type Fault } from './check-split.js';
import { storyText } from './draft-text.js';
import { pathEntries } from './path-entry.js';
import { readStory, whyChecksWontRun } from './read.js';
import { MAX_CRITERIA, saysSomething, storySchema, type Story } from './schema.js';
import { RESTRICTIONS, hasWorkToDo, rulesOf, scopeOf } from './scope.js';

export const STORY_FILE = 'story.yaml';

/** More would be a roadmap, and too much to approve at once. */
const MAX_STORIES = 50;
const DRAFT_ID = 'draft';

/** A draft needs no id, because it gets one only after it is approved. It may take the request's criteria by number. */
const draftSchema = storySchema.extend({
  story: storySchema.shape.story.extend({ id: z.string().optional() }),
  acceptance_criteria: z.array(storySchema.shape.acceptance_criteria.element).optional(),
  request_criteria: z.array(z.string()).optional(),
});
const splitSchema = z.strictObject({ stories: z.array(draftSchema).min(1).max(MAX_STORIES) });

const unless = (isMet: unknown, path: Path, message: string): Fault[] => (isMet ? [] : [[path, message]]);

function readDrafts(text: string): Reading<(z.infer<typeof draftSchema> & Drafted)[]> {
  if (!/^(\{?|\{\s+)["']?stories["']?\s*:/m.test(text)) {
    const one = readWith(draftSchema, text);
    return { ...one, value: one.value && [{ ...one.value, at: [] }] };
  }
  const split = readWith(splitSchema, text);
  return { ...split, value: split.value?.stories.map((draft, index) => ({ ...draft, at: ['stories', index] })) };
}

/**
 * Reads what an agent has planned: one story, or several under `stories`. With no problems, each of `stories` is one
 * that `run` takes. They are in the order in which they are built, and `depends_on` names only stories outside them.
 */
export function checkDraft(
  text: string,
  terms: DraftRules,
  isProjectFile: (path: string) => boolean,
): { stories?: Story[]; problems: string[] } {
  const { value: drafts, errors, lineOf } = readDrafts(text.replaceAll('\r\n', '\n'));
  const shown = (problems: Problem[]): string[] => problems.map(({ line, message }) => `line ${line}: ${message}`);
  if (!drafts || errors.length > 0) return { problems: shown(errors) };

  const isSplit = drafts.length > 1;
  const names = drafts.map(({ story }) => story.id);
  const { criteria, faults } = shareCriteria(drafts, terms.criteria ?? []);
  if (isSplit) faults.push(...dependencyFaults(drafts, terms.stories ?? []));
  const unfit: string[] = [];
  const stories = drafts.map(({ at, request_criteria, depends_on, ...draft }, index): Story => {
    const outside = depends_on?.filter((id) => !names.includes(id)) ?? [];
    const story = {
      ...draft,
      story: { ...draft.story, id: DRAFT_ID },
      acceptance_criteria: criteria[index] ?? [],
      ...(outside.length > 0 && { depends_on: outside }),
    };
    faults.push(...faultsOf(story, terms, isProjectFile).map(([path, why]): Fault => [[...at, ...path], why]));
    // These errors have no line numbers, since they refer to the regenerated text and not to the agent's file.
    const { errors: more } = readStory(storyText({ ...story, acceptance_criteria: ['Counted above'] }), DRAFT_ID);
    unfit.push(...more.map(({ message }) => (isSplit ? `${nameOf(at)} ${message}` : message)));
    return story;
  });
  const problems = [
    ...shown(faults.map(([path, message]) => ({ line: lineOf(path), message: `${nameOf(path)}: ${message}` }))),
    ...unfit,
  ];
  return problems.length > 0 ? { problems } : { stories, problems };
}

function faultsOf(story: Story, terms: DraftRules, isProjectFile: (path: string) => boolean): Fault[] {
  const idle = whyChecksWontRun(story, terms.pipeline);
  const { length } = story.acceptance_criteria;
  const tooMany = `it has ${length} criteria, and a story may have ${MAX_CRITERIA}. Split it.`;
  return [
    ...authorityFaults(story, terms),
    ...unless(story.opening, ['opening'], 'is missing. Give the need, the change, and what stays as it is.'),
    ...unless(length > 0, ['acceptance_criteria'], 'is missing. Every story needs a criterion of its own.'),
    ...unless(length <= MAX_CRITERIA, [], tooMany),
    ...mentionFaults(story, isProjectFile),
    ...riskFaults(story, terms.questions),
    ...reasonFaults(story),
    ...unless(!idle, ['checks'], idle ?? ''),
    ...assignmentFaults(story, terms),
  ];
}

function authorityFaults(story: Story, { pipeline, attended }: DraftRules): Fault[] {
  const named = story.pipeline ?? story.story.workflow ?? pipeline.name;
  return [
    ...(['approval', 'mandate', 'brief_key'] as const).flatMap((key) =>
      unless(!story[key], [key], "this is the engine's to write. Remove it."),
    ),
    ...unless(named === pipeline.name, ['pipeline'], `the ${pipeline.name} pipeline has been chosen. Remove this.`),
    ...unless(!story.gaps_left, ['gaps_left'], 'use left_out, which takes a ground and a reason for each.'),
    ...(['removes_tests', 'no_failing_test', 'stage_exceptions'] as const).flatMap((key) =>
      unless(
        attended || !story[key]?.length,
        [key],
        'only a person can give this waiver. Do without it, or write blocked.json.',
      ),
    ),
    ...unless(
      attended || story.assumptions,
      ['assumptions'],
      'is missing. List what you decided for the person, or write [].',
    ),
  ];
}

function mentionFaults({ mentions }: Story, isProjectFile: (path: string) => boolean): Fault[] {
  if (!mentions)
    return [
      [['mentions'], 'is missing. Search source, documents and tests for each place that spells out the behaviour.'],
    ];
  return [
    ...unless(saysSomething(mentions.searched), ['mentions', 'searched'], 'say what you searched for, and where.'),
    ...mentions.found.flatMap(({ file }, at) =>
      unless(
        isProjectFile(file),
        ['mentions', 'found', at],
        `${file} is not a file. Give its path from the working folder, with no line number.`,
      ),
    ),
  ];
}

function riskFaults({ risks = [] }: Story, questions: string[]): Fault[] {
  const unanswered = questions.filter((id) => !risks.some(({ question }) => question === id));
  return [
    ...unless(unanswered.length === 0, ['risks'], `the checklist has no answer to: ${unanswered.join(', ')}.`),
    // No rule could recognise every way of saying "nothing found", so each answer must say what was searched.
    ...risks.flatMap(({ question, searched }, at) =>
      unless(
        saysSomething(searched),
        ['risks', at],
        `the answer to ${question} must say in \`searched\` what you searched for, and where.`,
      ),
    ),
  ];
}

function reasonFaults({ left_out: leftOut = [], scope }: Story): Fault[] {
  return [
    ...leftOut.flatMap(({ reason }, at) =>
      unless(
        saysSomething(reason),
        ['left_out', at],
        'this is no reason. Give one, or take the problem into the story.',
      ),
    ),
    ...(scope?.do_not_modify ?? [])
      .flatMap((item, at) => pathEntries(item).map((entry) => ({ ...entry, at })))
      .flatMap(({ path, reason, at }) =>
        unless(
          saysSomething(reason),
          ['scope', 'do_not_modify', at],
          `say what is to be protected there, as in "${path} (other services parse its output)".`,
        ),
      ),
  ];
}

function assignmentFaults(story: Story, { config, pipeline }: DraftRules): Fault[] {
  const scope = scopeOf({ story, config, pipeline });
  const rules = rulesOf(scope);
  const writers = pipeline.stages.filter(isWriter);
  const names = writers.map(({ name }) => name);
  const noSuchStage = (stage: string): string =>
    `the ${pipeline.name} pipeline has no stage ${quoted(stage)} that writes. ${suggest(stage, names)}`;

  function obstacleTo(file: string, stage?: string): string | undefined {
    const malformed = pathProblem(file);
    if (malformed) return malformed;
    const path = posix.normalize(cleanPattern(file));
    const restriction = rules.restrictionOf(path);
    if (restriction) {
      const fix = { outside: 'Add it to scope.modify.', 'left-alone': 'Settle now whether it may change.' }[
        restriction as string
      ];
      return `no stage may write ${path}, which is ${RESTRICTIONS[restriction]}. ${fix ?? 'Plan the work without it.'}`;
    }
    if (stage !== undefined && !names.includes(stage)) return noSuchStage(stage);
    const owners = writers.filter((writer) => rules.owns(writer, path)).map(({ name }) => name);
    const kind = `it counts among the ${rules.areaOf(path)}`;
    if (owners.length === 0) return `no stage of the ${pipeline.name} pipeline may write ${path}: ${kind}.`;
    if (stage === undefined || owners.includes(stage)) return undefined;
    return `the ${stage} may not write ${path}: ${kind}. Give it to the ${owners.join(' or the ')}.`;
  }
  const faultAt = (path: Path, obstacle: string | undefined): Fault[] => (obstacle ? [[path, obstacle]] : []);

  const where = ['technical_plan', 'likely_file_changes'];
  const files = (typeof story.technical_plan === 'object' && story.technical_plan.likely_file_changes) || [];
  return [
    ...unless(files.length > 0, where, 'is missing. Name the files that will change, each with its stage.'),
    ...files.flatMap(({ file, stage }, at) => faultAt([...where, at], obstacleTo(file, stage))),
    ...(story.mentions?.found ?? []).flatMap(({ file, changes }, at) =>
      faultAt(['mentions', 'found', at], changes ? obstacleTo(file) : undefined),
    ),
    ...(story.stage_exceptions ?? []).flatMap(({ stage }, at) =>
      unless(names.includes(stage), ['stage_exceptions', at], noSuchStage(stage)),
    ),
    ...writers
      .filter((stage) => hasOutput(stage, 'tests'))
      .flatMap((stage) =>
        unless(hasWorkToDo(scope, stage), ['scope'], `this leaves the ${stage.name} nowhere to write tests.`),
      ),
  ];
}
