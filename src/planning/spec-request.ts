// Makes a request of what `--from` names. A spec's own criteria go with it, so that the plan can be held to them.
import { basename, dirname, resolve } from 'node:path';
import { UserError } from '../platform/errors.js';
import { isFolder } from '../platform/files/folders.js';
import { paragraphs } from '../platform/markdown/compose.js';
import { say } from '../platform/terminal/output.js';
import { listPaths } from '../platform/text.js';
import { readStream, readText, shownPath } from '../project/source.js';
import { openDependencies } from '../project/stories/dependencies.js';
import { MAIN_FILES, isFolderSpec } from '../project/stories/file-names.js';
import { mainFileIn, specAt } from '../project/stories/files.js';
import { outlineOfSpec, titleFromId, type Spec } from '../project/stories/markdown/read.js';
import { readStory } from '../project/stories/read.js';
import type { Story } from '../project/stories/schema.js';
import type { PlanningContext } from './context.js';
import type { Request } from './prompt.js';

/** An issue's lists of requirements or expected behaviour are often a report, so only this heading binds the plan. */
export const criteriaOfIssue = (text: string): string[] =>
  /acceptance[ -]criteri/i.test(text) ? outlineOfSpec({ id: '', file: '', text }).criteria : [];

/** A YAML story is taken as it is written, since one with too many criteria does not fit the schema. */
function outlineOf(spec: Spec): ReturnType<typeof outlineOfSpec> {
  if (!/^acceptance_criteria:/m.test(spec.text) || !/^story:/m.test(spec.text)) return outlineOfSpec(spec);
  const { asWritten, errors } = readStory(spec.text.replaceAll('\r\n', '\n'), spec.id);
  if (!asWritten && /\.ya?ml$/i.test(spec.file))
    throw new UserError(`${spec.file}:${errors[0]?.line}: ${errors[0]?.message}`);
  if (!asWritten) return outlineOfSpec(spec);
  const { story, acceptance_criteria, depends_on } = asWritten as Partial<Story>;
  const texts = (list: unknown): string[] => [list].flat().filter((item) => typeof item === 'string');
  return { title: texts(story?.title).join(), criteria: texts(acceptance_criteria), dependsOn: texts(depends_on) };
}

async function fileOf(from: string): Promise<string> {
  const path = resolve(from);
  const file = (await mainFileIn(path)) ?? path;
  if (!(await isFolder(file))) return file;
  throw new UserError(`The folder ${from} holds no spec: it has none of ${MAIN_FILES.join(', ')}.`, {
    next: 'Give a file, or the folder of one spec.',
  });
}

/** `ownWords` is the named file alone. The request's text also has the files that belong to it. */
export async function requestOfFile(
  { place: { project }, config, storyIds }: PlanningContext,
  from: string,
): Promise<Request & { ownWords: string }> {
  const isInput = from === '-';
  const path = isInput ? from : await fileOf(from);
  const text = await (isInput ? readStream(process.stdin) : readText(path));
  const found = typeof text === 'string' ? await specAt(path, from, text) : text;
  if ('message' in found) throw new UserError(`${from}: ${found.message}`);
  const { spec } = found;
  const { title, criteria, dependsOn } = outlineOf(spec);

  const open = isInput ? dependsOn : await openDependencies(project, config, dependsOn, path);
  const unknown = open.filter((id) => !storyIds.includes(id));
  if (unknown.length > 0) {
    const next = 'Run those first if it needs their code.';
    say(
      `note: it depends on ${listPaths(unknown)}. No story or run has that id, so the plan will not wait. ${next}`,
      'yellow',
    );
  }
  // The source is committed with the story, so a path outside the project is cut down to its last name.
  const isSpec = isFolderSpec(path);
  const name = shownPath(project, isSpec ? dirname(path) : path).replace(/^\/.*\//, '') || basename(path);
  const others = (spec.others ?? []).map((other) => `===== ${other.name} =====\n\n${other.text.trim()}`);
  return {
    text: paragraphs(spec.text.trim(), ...others),
    ownWords: spec.text,
    source: isInput ? 'standard input' : `the ${isSpec ? 'spec' : 'file'} ${name}`,
    title: title || (isSpec || spec.text.startsWith('---') ? titleFromId(spec.id) : undefined) || undefined,
    criteria,
    dependsOn: open.filter((id) => storyIds.includes(id)),
  };
}
