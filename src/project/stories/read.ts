import { checkFaults, isOwnPath, needsApp } from '../app-checks.js';
import { nameOf, quoted, suggest, type Path, type Problem, type Reading } from '../../platform/yaml/problem.js';
import { readWith } from '../../platform/yaml/read.js';
import { pathProblem } from '../config/paths.js';
import { pipelineName } from '../pipelines/read.js';
import type { Pipeline } from '../pipelines/schema.js';
import { pathEntries } from './path-entry.js';
import { saysSomething, storySchema, type Story } from './schema.js';

/** `fileId` is the file's name without its ending. */
export const readStory = (text: string, fileId: string): Reading<Story> =>
  checkStory(readWith(storySchema, text), fileId);

/** Adds the problems that the schema cannot see. */
export function checkStory(reading: Reading<Story>, fileId: string): Reading<Story> {
  if (!reading.value) return reading;
  const story = reading.value;
  const refuse = (path: Path, message: string): void =>
    void reading.errors.push({ line: reading.lineOf(path), message: `${nameOf(path)}: ${message}` });

  const { id, workflow } = story.story;
  if (id !== fileId)
    refuse(['story', 'id'], `${quoted(id)} differs from the file's name, ${quoted(fileId)}. Change one.`);
  if (story.depends_on?.includes(id)) refuse(['depends_on'], 'a story cannot depend on itself. Remove its own id.');
  if (workflow && story.pipeline && pipelineName(workflow) !== story.pipeline)
    refuse(['story', 'workflow'], 'this and `pipeline` name different pipelines. Keep one.');
  if (story.no_failing_test !== undefined && !saysSomething(story.no_failing_test))
    refuse(['no_failing_test'], 'expected the reason in words. Remove the key to require a failing test.');
  for (const [at, test] of (story.removes_tests ?? []).entries())
    if (/^(none|no|nothing|nil|n\/a|false|true|yes|-)$/i.test(test))
      refuse(['removes_tests', at], "expected a test's file or name. Remove the key to keep every test.");
  for (const { path, entry } of pathsOf(story)) {
    const problem = pathEntries(entry)
      .map(({ path }) => pathProblem(path))
      .find(Boolean);
    if (problem) refuse(path, problem);
  }
  const { app, checks = [] } = story;
  for (const [at, check] of checks.entries())
    for (const fault of checkFaults(check)) refuse(['checks', at], `${fault}.`);
  if (!app && checks.some(needsApp))
    refuse(
      ['checks'],
      'requests and browser checks need a running app. Add `app`, with the `command` that starts it on $PORT.',
    );
  if (app?.ready_path && !isOwnPath(app.ready_path))
    refuse(['app', 'ready_path'], 'expected a path in the app, from /.');
  if (app && !checks.some(needsApp)) {
    const message = 'app has no effect, since `checks` holds no request or browser check.';
    reading.warnings.push({ line: reading.lineOf(['app']), message });
  }
  if (story.mandate) {
    const message = 'mandate has no effect here. Running a story approves it.';
    reading.warnings.push({ line: reading.lineOf(['mandate']), message });
  }
  return reading;
}

function pathsOf({ scope, stage_exceptions: exceptions = [] }: Story): { path: Path; entry: string }[] {
  return [
    ...(['modify', 'do_not_modify'] as const).flatMap((key) =>
      (scope?.[key] ?? []).map((entry, at) => ({ path: ['scope', key, at], entry })),
    ),
    ...exceptions.map(({ create }, at) => ({ path: ['stage_exceptions', at, 'create'], entry: create })),
  ];
}

export function exceptionProblems({ value, lineOf }: Reading<Story>, pipeline: Pipeline): Problem[] {
  const stages = pipeline.stages.map(({ name }) => name);
  return (value?.stage_exceptions ?? []).flatMap(({ stage }, at) => {
    const message = `The ${pipeline.name} pipeline has no stage ${quoted(stage)}. ${suggest(stage, stages)}`;
    return stages.includes(stage) ? [] : [{ line: lineOf(['stage_exceptions', at, 'stage']), message }];
  });
}

/** Says why the story's checks would never run, if they would not. */
export const whyChecksWontRun = ({ checks = [] }: Story, pipeline: Pipeline): string | undefined =>
  checks.length > 0 && !pipeline.gates.checks
    ? `the ${pipeline.name} pipeline has no \`checks\` gate to run them. Remove them, or use a pipeline that has it.`
    : undefined;
