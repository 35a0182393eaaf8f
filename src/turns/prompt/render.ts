import { join, posix } from 'node:path';
import { requiredOutputsOf } from '../../agents/outputs/check.js';
import type { Brief } from '../../backlog/brief.js';
import { writeText } from '../../platform/files/files.js';
import type { Workspace } from '../../platform/git/types.js';
import { prefixOf } from '../../platform/git/workspace/layout.js';
import { bytesOf, code, paragraphs } from '../../platform/markdown/compose.js';
import type { Mask } from '../../platform/secrets/mask.js';
import { oneLine } from '../../platform/text.js';
import { hasOutput, isAdjudicator, isJudge, isResolver, isWriter, stageNamed } from '../../project/pipelines/schema.js';
import { RESUME_PROMPT, fill, placeholdersIn, withParts, type Placeholder } from '../../project/pipelines/template.js';
import { skillsOf, type Plan } from '../../project/plan/plan.js';
import { reportPaths } from '../../project/report-paths.js';
import { pathEntries } from '../../project/stories/path-entry.js';
import { rulesOf, scopeOf } from '../../project/stories/scope.js';
import { openConflicts } from '../../refresh/flow.js';
import { caveatsOf, describeCaveat, warningsToAnswer } from '../../run/state/caveats.js';
import type { RunState } from '../../run/state/state.js';
import type { StepOf } from '../../run/state/steps.js';
import { activeWriters } from '../../run/transitions/schedule.js';
import { faultsOf, isChecked } from '../../story/stage-checks.js';
import { besideSection } from './beside.js';
import { buildSections, evidenceSection } from './build.js';
import { changeSection } from './change.js';
import { commandsSection, reviewersCommandsSection } from './commands.js';
import { conflictsSection } from './conflicts.js';
import { conventionsSection, skillsSection } from './conventions.js';
import { denialsSection } from './denials.js';
import { disputeSection } from './dispute.js';
import { documentsSection } from './documents.js';
import { earlierSection } from './earlier.js';
import { failedChecksSection } from './failed-checks.js';
import { findingsSection } from './findings.js';
import { fit } from './fit.js';
import { gatesSection } from './gates.js';
import { guidanceSection, isDisputable } from './guidance.js';
import { inspectionSection } from './inspection.js';
import { conventionsOf, diffOf, documentsOf, earlierOutputs, withPatches, type EarlierTurn } from './material.js';
import { neighboursOf } from './neighbours.js';
import { outputsReminder, outputsSection } from './outputs.js';
import { personSection } from './person.js';
import { routesSection } from './routes.js';
import { rulesSection } from './rules.js';
import { situationSection } from './situation.js';
import { standardsSection } from './standards.js';
import { contextOf, storySection } from './story.js';
import { straysFor, straysSection } from './strays.js';
import { survivorsSection } from './survivors.js';

export interface PromptRequest {
  mask?: Mask;
  plan: Plan;
  state: RunState;
  step: StepOf<'turn'>;
  workspace: Workspace;
  outputsDir: string;
  /** A folder that the agent can read, for the diff and for whatever is too long to stand in the prompt. */
  inputsDir: string;
  /** Oldest first. */
  earlier: EarlierTurn[];
  /** The project's open briefs. */
  briefs?: () => Promise<Brief[]>;
}

/** Only the sections that a template asks for are made: some cost a walk of the whole tree. */
type Sections = Record<Placeholder, () => string | Promise<string>>;

/** A story's prompt holds the diff only while it stays within this. Otherwise it names the diff's file. */
const AIMED_PROMPT_BYTES = 12_000;

/** All that a build's judge is shown, whatever its prompt asks for. */
const FOR_THE_BLIND: Placeholder[] = [
  'id',
  'stage',
  'contract',
  'brief',
  'change',
  'evidence',
  'standards',
  'rules',
  'outputs',
  'situation',
];

async function writeFiles(files: Record<string, string>, mask: Mask | undefined): Promise<void> {
  for (const [path, text] of Object.entries(files)) await writeText(path, mask?.text(text) ?? text, { fsync: false });
}

function reasonsOf({ story }: Plan, widenings: RunState['widenings']): Map<string, string> {
  const planned = [...(story.scope?.modify ?? []), ...(story.scope?.do_not_modify ?? [])].flatMap(pathEntries);
  return new Map([
    ...widenings.map(({ path, reason, by }) => [path, `by the ${by}: ${code(oneLine(reason))}`] as const),
    ...planned.flatMap(({ path, reason }) => (reason ? [[path, reason] as const] : [])),
    ...(story.stage_exceptions ?? []).map(({ create, reason }) => [create, reason] as const),
  ]);
}

function sectionsFor(
  { mask, plan, state, step, workspace, outputsDir, inputsDir, earlier, briefs }: PromptRequest,
  { hasRoomForDiff = true } = {},
): Sections {
  const { config, pipeline, story } = plan;
  const stage = stageNamed(pipeline, step.stage);
  const points = state.survivorsTurn?.stage === stage.name ? [] : (state.guidance?.issues ?? []);
  const mayDispute = hasOutput(stage, 'notes') && pipeline.stages.some(isAdjudicator) && points.some(isDisputable);
  const reader = { name: stage.name, judges: isJudge(stage), mayDispute };
  // It reads a story's finished change, so it needs no map of the project and no commands to build it with.
  const reviews = !isWriter(stage) && !plan.taskRun && !plan.build;
  const widenings = pipeline.max_widenings - state.used.widenings;
  const scope = scopeOf(plan, state.widenings);
  const tree = state.tree ?? state.base;
  // A reopened story's branch holds its last report, which no agent should be paid to read as part of the change.
  const work = async (): Promise<string> =>
    state.kind === 'story' && state.delivered
      ? workspace.withPathsFrom(tree, state.base, reportPaths(plan, state.id))
      : tree;
  const task = plan.taskRun?.tasks[step.task ?? -1];
  return {
    id: () => state.id,
    title: () => oneLine(story.story.title),
    stage: () => stage.name,
    attempt: () => String(state.attempt),
    async story() {
      const { text, files } = contextOf(story, inputsDir);
      await writeFiles(files, mask);
      return storySection(story, plan.requests, text);
    },
    async standards() {
      const { text, files } = standardsSection(plan.standards, inputsDir);
      await writeFiles(files, mask);
      const skills = skillsOf(config, stage).flatMap((name) => plan.skills?.[name] ?? []);
      return paragraphs(text, conventionsSection(await conventionsOf(workspace)), skillsSection(skills));
    },
    documents: async () =>
      documentsSection(
        await documentsOf(workspace, tree, config.architecture_docs, scope.documents, reviews ? 0 : undefined),
      ),
    commands: () =>
      reviews && !stage.may_run_suite
        ? reviewersCommandsSection(config, prefixOf(state.where))
        : commandsSection(config, stage, prefixOf(state.where)),
    async change() {
      const diff = await diffOf(workspace, state.base, await work(), join(inputsDir, 'change.diff'), mask);
      return changeSection(hasRoomForDiff ? diff : { ...diff, text: undefined });
    },
    earlier: async () =>
      earlierSection(
        await earlierOutputs(earlier, pipeline, state.kind === 'story'),
        state.covers,
        // A judge has them among the warnings, and those on a criterion stand beside its tests.
        reader.judges
          ? []
          : caveatsOf(state)
              .filter(({ criterion }) => !criterion)
              .map(describeCaveat),
      ),
    guidance: async () =>
      paragraphs(
        state.survivorsTurn?.stage === stage.name
          ? survivorsSection(state.survivorsTurn.proven.proof?.mutants?.survived ?? [])
          : guidanceSection(state.guidance, reader),
        straysSection(await withPatches(straysFor(state.strays, reader, state.attempt)), reader),
        denialsSection(state.turns, reader),
      ),
    person: () => personSection(state.messages.slice(step.resumes ? state.heard : 0)),
    gates: () => gatesSection(state.proof && { ...state.proof, warnings: warningsToAnswer(state) }),
    routes: () =>
      routesSection(pipeline.routes, {
        retries: config.max_retries - state.used.retries,
        widenings: scope.modify ? widenings : 0,
      }),
    async inspection() {
      const changes = (await workspace.changes(state.base, await work())).filter(
        ({ path }) => !path.startsWith(posix.join(config.history_dir, '/')),
      );
      const { areaOf } = rulesOf(scope);
      const paths = changes.map(({ path }) => path);
      const neighbours = await neighboursOf(
        workspace,
        { base: state.base, tree },
        paths,
        (path) => areaOf(path) === 'source',
      );
      return inspectionSection(changes, neighbours, config.inspect_neighbours);
    },
    async findings() {
      const read = task?.paths ?? (await workspace.changes(state.base, await work())).map(({ path }) => path);
      const folders = new Set(read.map((path) => posix.dirname(path)));
      const isNear = (path: string): boolean => folders.has(posix.dirname(path)) || scope.documents.includes(path);
      return findingsSection(state, (await briefs?.())?.filter(({ paths }) => paths.some(isNear)) ?? [], reader);
    },
    ...buildSections(plan, state.build),
    evidence: () => evidenceSection(state.proof, state.build?.evidence ?? [], stage.scores?.of === 'code'),
    dispute: () => disputeSection(state),
    async refresh() {
      const move = state.refresh?.move;
      if (!move) return '';
      const diffs = { story: join(inputsDir, 'story-before.diff'), base: join(inputsDir, 'base-since.diff') };
      const write = async (to: string, file: string): Promise<void> => {
        const changed = (await workspace.changes(move.from, to)).map(({ path }) => path);
        const paths = changed.filter((path) => !path.startsWith(posix.join(config.history_dir, '/')));
        await workspace.writeDiff(move.from, to, file, { paths });
      };
      await write(move.tip, diffs.story);
      await write(move.to, diffs.base);
      const resolves = isResolver(stage);
      return conflictsSection(move, resolves ? openConflicts(state, plan) : move.conflicts, diffs, resolves);
    },
    task: () => task?.text ?? '',
    rules: () =>
      paragraphs(
        step.beside && besideSection(stage, pipeline, config),
        rulesSection({
          scope,
          stage,
          others: activeWriters(state, plan).filter(({ name }) => name !== stage.name),
          gates: pipeline.gates,
          alone: plan.build !== undefined,
          unscoped: plan.taskRun?.tally !== undefined,
          guards: [config.guard, stage.guard, config.stages[stage.name]?.guard].flatMap((guard) => guard ?? []),
          reasons: reasonsOf(plan, state.widenings),
        }),
      ),
    async outputs() {
      const required = requiredOutputsOf(plan, stage);
      if (step.resumes) return outputsReminder(required, outputsDir);
      const occasions = {
        points: points.length > 0,
        mayDispute,
        warnings: warningsToAnswer(state).length > 0,
        expectations: Boolean(state.proof?.expectations.length),
        isChecked: state.kind === 'story' && isChecked(plan, stage),
        openFindings: state.ledger.some(({ end }) => !end),
        mayWiden: widenings > 0 && (scope.modify !== null || scope.leftAlone.length > 0),
        leftAlone: scope.leftAlone.length > 0,
      };
      const { text, files } = outputsSection(required, occasions, outputsDir, inputsDir);
      await writeFiles(files, mask);
      return text;
    },
    async situation() {
      const why =
        step.resumes || !step.situation
          ? step.situation
          : situationSection(step.situation, await workspace.changes(state.stageStart ?? tree, tree));
      const isSentBack = state.stageChecks?.fixing === stage.name;
      return paragraphs(why, isSentBack && failedChecksSection(faultsOf(state, stage.name, plan)));
    },
  };
}

/** A verdict means nothing without the story and the standards, so a project's own prompt cannot leave them out. */
function withWhatToJudgeBy(template: string): string {
  const missing = (['story', 'standards'] as const).filter((name) => !placeholdersIn(template).includes(name));
  return [...missing.map((name) => `{{${name}}}`), template].join('\n\n');
}

/** A turn's prompt. The files that it points at are written to `inputsDir`. */
export async function renderPrompt(request: PromptRequest): Promise<string> {
  const { plan, step, inputsDir, mask } = request;
  const stage = stageNamed(plan.pipeline, step.stage);
  const name = step.resumes ? RESUME_PROMPT : stage.prompt;
  const own = withParts(plan.prompts, name);
  const template = isJudge(stage) && !step.resumes && !plan.build && !plan.taskRun ? withWhatToJudgeBy(own) : own;
  const sections = sectionsFor(request);
  const values: Record<string, string> = {};
  for (const placeholder of placeholdersIn(template))
    values[placeholder] = stage.scores && !FOR_THE_BLIND.includes(placeholder) ? '' : await sections[placeholder]();
  if (values.change && !plan.build && bytesOf(fill(template, values)) > AIMED_PROMPT_BYTES)
    values.change = await sectionsFor(request, { hasRoomForDiff: false }).change();
  const { text, files } = fit(template, mask?.value(values) ?? values, inputsDir);
  await writeFiles(files, mask);
  return mask?.text(text) ?? text;
}
