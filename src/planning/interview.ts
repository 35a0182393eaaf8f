import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { confirm, select } from '@clack/prompts';
import { requiredOutputsOf } from '../agents/outputs/check.js';
import { isFileIn, readOutput } from '../agents/outputs/read.js';
import { exists, writeText } from '../platform/files/files.js';
import type { Workspace } from '../platform/git/types.js';
import { openWorkspace } from '../platform/git/workspace/workspace.js';
import { bullets, code, paragraphs, section } from '../platform/markdown/compose.js';
import { say } from '../platform/terminal/output.js';
import type { Pipeline } from '../project/pipelines/schema.js';
import { BLANK_VALUES, withParts } from '../project/pipelines/template.js';
import { skillsOf } from '../project/plan/plan.js';
import { STORY_FILE, checkDraft } from '../project/stories/check-draft.js';
import type { Story } from '../project/stories/schema.js';
import { scopeOf } from '../project/stories/scope.js';
import { shellEnv } from '../run/handle/shell.js';
import { conventionsSection, skillsSection } from '../turns/prompt/conventions.js';
import { documentsSection } from '../turns/prompt/documents.js';
import { fit } from '../turns/prompt/fit.js';
import { conventionsOf, documentsOf } from '../turns/prompt/material.js';
import { standardsSection } from '../turns/prompt/standards.js';
import { EXIT_DISCARDED, EXIT_NEEDS_PERSON, Halt, answerTo } from './ask.js';
import { taskOf, draftRulesOf, type PlanningContext } from './context.js';
import type { Draft } from './drafts.js';
import { titleOf } from './prompt.js';
import { runSession, sessionOutputs } from './session.js';
import { summaryOfAll } from './split.js';

/** What the interview has produced so far: nothing, a draft with problems, or stories that can be approved. */
type Written = ReturnType<typeof checkDraft>;

const storyFileOf = ({ dir }: Draft): string => join(sessionOutputs(dir), STORY_FILE);

async function workspaceOf({ place }: PlanningContext, { dir, name, progress }: Draft): Promise<Workspace> {
  const workspace = openWorkspace({ project: place.project, dir, branch: name, env: shellEnv(), exclude: [] });
  await workspace.ensure(progress.base);
  return workspace;
}

export async function writtenStory(context: PlanningContext, draft: Draft, pipeline: Pipeline): Promise<Written> {
  const text = await readOutput(storyFileOf(draft));
  if (typeof text !== 'string') return { problems: text ? [`${STORY_FILE} ${text.problem}`] : [] };
  const { worktreeDir } = await workspaceOf(context, draft);
  return checkDraft(text, draftRulesOf(context, draft, pipeline, true), (path) => isFileIn(worktreeDir, path));
}

async function interviewPrompt(context: PlanningContext, draft: Draft, pipeline: Pipeline): Promise<string> {
  const { plan, config, roles } = context;
  const { request, base } = draft.progress;
  const inputs = join(draft.dir, 'inputs');
  const file = code(storyFileOf(draft));
  const standards = standardsSection(plan.standards, inputs);
  const workspace = await workspaceOf(context, draft);
  const conventions = await conventionsOf(workspace);
  const skills = skillsOf(config, roles.interviewer).flatMap((name) => plan.skills?.[name] ?? []);
  const documents = await documentsOf(workspace, base, config.architecture_docs, scopeOf(plan).documents);
  const values = {
    ...BLANK_VALUES,
    id: draft.name,
    title: titleOf(request),
    stage: roles.interviewer.name,
    situation: (await exists(storyFileOf(draft)))
      ? `This interview was begun earlier, and has left a story in ${file}. Read it, and go on from there.`
      : '',
    task: taskOf(context, request, pipeline),
    standards: paragraphs(standards.text, conventionsSection(conventions), skillsSection(skills)),
    documents: documentsSection(documents),
    outputs: section(
      '## Your output',
      `Write the story to ${file}. The engine reads that file, and not your messages. \`storyrun check\` says whether it will be accepted.`,
    ),
  };
  const { text, files } = fit(withParts(plan.prompts, roles.interviewer.prompt), values, inputs);
  for (const [path, content] of Object.entries({ ...standards.files, ...files })) await writeText(path, content);
  return text;
}

async function converse(context: PlanningContext, draft: Draft, pipeline: Pipeline, isRefused: boolean): Promise<void> {
  const { place, config, plan, roles } = context;
  const { worktreeDir, worktreeTop } = await workspaceOf(context, draft);
  const resume = draft.progress.conversation !== undefined;
  const { conversation: id = randomUUID(), request } = draft.progress;
  await draft.save({ conversation: id });
  const goingOn = isRefused
    ? 'The engine refuses the story as it stands. Run `storyrun check`, and fix it with me.'
    : undefined;
  say(`\nOpening the interview, in a private copy of the repository. Leave it when the story is written.`, 'bold');
  const exitCode = await runSession({
    id: draft.name,
    config,
    role: roles.interviewer,
    cwd: worktreeDir,
    dir: draft.dir,
    prompt: await interviewPrompt(context, draft, pipeline),
    opening: resume ? goingOn : `Plan this with me: ${titleOf(request)}`,
    conversation: { id, resume },
    required: { ...requiredOutputsOf(plan, roles.interviewer), terms: draftRulesOf(context, draft, pipeline, true) },
    policy: {
      worktree: worktreeTop,
      projectDir: worktreeDir,
      writable: [],
      protected: [place.project.top, place.home.dir],
      // This blocks the project, and in a monorepo everything around it too.
      blocked: ['.', '..'],
      open: [],
      denyCommands: [],
      suiteCommands: [],
    },
  });
  if (!resume || exitCode !== 1) return;
  const question = { message: 'The agent failed, and may have lost the conversation. Start a new one?' };
  if (!(await answerTo(confirm(question)))) return;
  await draft.save({ conversation: undefined });
  await converse(context, draft, pipeline, isRefused);
}

async function isApproved({ stories, problems }: Written, pipeline: Pipeline): Promise<boolean> {
  if (!stories) {
    say(
      problems.length > 0
        ? `\nThe story is refused:\n${bullets(problems)}`
        : '\nThe interview has not written a story yet.',
      'yellow',
    );
    return false;
  }
  say(`\n${summaryOfAll(stories, pipeline.name)}`);
  const message = stories.length > 1 ? `Approve these ${stories.length} stories?` : 'Approve this story?';
  // The default is no, so that a key press meant for the agent cannot approve the story.
  return answerTo(confirm({ message, initialValue: false }));
}

/** Holds the interview, as often as the person wants, until they approve what it has written. */
export async function interview(context: PlanningContext, draft: Draft, pipeline: Pipeline): Promise<Story[]> {
  let written = await writtenStory(context, draft, pipeline);
  for (let isDue = !written.stories; ; isDue = true) {
    if (isDue) {
      await converse(context, draft, pipeline, written.problems.length > 0);
      written = await writtenStory(context, draft, pipeline);
    }
    if ((await isApproved(written, pipeline)) && written.stories) return written.stories;
    const options = [
      { value: 'back', label: 'Go back to the interview' },
      { value: 'later', label: 'Keep it for later' },
      { value: 'discard', label: 'Discard it' },
    ];
    const next = await answerTo(select({ message: 'What now?', options }));
    if (next === 'later') throw new Halt(EXIT_NEEDS_PERSON, 'not_approved', 'Nothing is approved yet.');
    if (next === 'discard') {
      await draft.discard();
      throw new Halt(EXIT_DISCARDED, 'discarded', `${draft.name} is discarded.`);
    }
  }
}
