import { withAgentFlags, type AgentFlags } from '../config/overrides.js';
import { dirname, resolve } from 'node:path';
import type { Project } from '../../platform/git/types.js';
import { shellQuote } from '../../platform/text.js';
import { checkProtections } from '../config/check-protections.js';
import { checkConfig, unknownPipeline, type ConfigCheck } from '../config/load.js';
import { loadSkills, loadStandards, sameNameProblems } from '../pipelines/library.js';
import { pipelineName } from '../pipelines/read.js';
import type { KnownGate } from '../pipelines/schema.js';
import { refusal, diagnosticsOf, mergeDiagnostics, type Diagnostics } from '../source.js';
import { dependencyProblems, openDependencies } from '../stories/dependencies.js';
import { storyText } from '../stories/draft-text.js';
import { isFolderSpec, storyIdOf } from '../stories/file-names.js';
import { readStoryAt, storyFilesIn } from '../stories/files.js';
import { plannedInPlaceOf } from '../stories/planned.js';
import { exceptionProblems, whyChecksWontRun } from '../stories/read.js';
import type { Plan } from './plan.js';

export interface PlanOptions {
  /** Overrides the pipeline that the story or the config names. */
  pipeline?: string | undefined;
  agentFlags?: AgentFlags;
}

interface PlanCheck extends Diagnostics {
  file: string;
  /** The story's values as read; null when it cannot be read at all. */
  asWritten: unknown;
  plan: Plan | undefined;
}

/**
 * Finds every problem with a story and with the config, pipeline and prompts that it would use. The caller reports the
 * config's warnings.
 */
export async function checkPlan(
  project: Project,
  { config, library, origins, errors: configErrors }: ConfigCheck,
  storyFile: string,
  options: PlanOptions = {},
): Promise<PlanCheck> {
  const path = resolve(project.root, storyFile);
  const planned = config && (await plannedInPlaceOf(project, config, path));
  const source = await readStoryAt(project, path, planned?.text);
  if (planned) {
    const copy = `git restore --source ${shellQuote(planned.branch)} ${shellQuote(source.file)}`;
    source.warnings.push({ line: 1, message: `read from the branch ${planned.branch}. To edit it here: \`${copy}\`` });
  }
  const { value: story, file, asWritten } = source;
  if (story) await checkProtections(project, source, ['scope', 'do_not_modify']);
  const errors = [
    ...configErrors,
    ...sameNameProblems(project, path, isFolderSpec(path) ? [] : await storyFilesIn(dirname(path)), storyIdOf),
  ];
  if (config && story?.depends_on && source.specFiles)
    story.depends_on = await openDependencies(project, config, story.depends_on, path);

  const own = story?.pipeline ?? (story?.story.workflow && pipelineName(story.story.workflow));
  if (options.pipeline !== undefined) errors.push(...unknownPipeline(library, options.pipeline));
  else if (own) {
    const line = source.lineOf(story?.pipeline ? ['pipeline'] : ['story', 'workflow']);
    source.errors.push(...unknownPipeline(library, own).map((message) => ({ line, message })));
  }
  const chosen = await library.pipelines.get(options.pipeline ?? own ?? config?.pipeline ?? '')?.();
  const pipeline = chosen?.pipeline;
  if (pipeline) source.errors.push(...exceptionProblems(source, pipeline));
  const idle = story && pipeline && whyChecksWontRun(story, pipeline);
  if (idle) source.errors.push({ line: source.lineOf(['checks']), message: `checks: ${idle}` });
  const unmet = story && config ? await dependencyProblems(project, config, story, path) : [];
  source.errors.push(...unmet.map((message) => ({ line: source.lineOf(['depends_on']), message })));
  const standards = config && (await loadStandards(project, config.standards_dir));

  const skills = config && (await loadSkills(project, config, pipeline?.stages ?? []));
  const parts = [{ errors, warnings: [] }, diagnosticsOf(source), chosen, standards, skills];
  const remarks = mergeDiagnostics(...parts.filter((part) => part !== undefined));
  if (!story || !config || !pipeline || !standards || remarks.errors.length > 0)
    return { ...remarks, file, asWritten, plan: undefined };
  const plan: Plan = {
    format: 1,
    story,
    storyFile: file,
    storyText: isFolderSpec(path) ? storyText(story) : source.text,
    specFiles: source.specFiles,
    ...withAgentFlags({ config, origins }, options.agentFlags),
    agentFlags: options.agentFlags,
    pipeline,
    prompts: library.prompts,
    standards: standards.standards,
    skills: skills?.skills,
    chosenPipeline: options.pipeline,
    pipelines: [...library.pipelines.keys()].sort(),
  };
  return { ...remarks, file, asWritten, plan };
}

/** `storyFile` is absolute, or relative to the project. */
export async function loadPlan(
  project: Project,
  storyFile: string,
  options: PlanOptions & { gates: KnownGate[]; withLocal?: boolean },
  checked?: ConfigCheck,
): Promise<{ plan: Plan; warnings: string[] }> {
  const settings = checked ?? (await checkConfig(project, { gates: options.gates, withLocal: options.withLocal }));
  const { plan, errors, warnings } = await checkPlan(project, settings, storyFile, options);
  if (!plan) throw refusal(errors);
  return { plan, warnings: [...settings.warnings, ...warnings] };
}
