import { UserError, messageOf } from '../platform/errors.js';
import { say } from '../platform/terminal/output.js';
import { quoted } from '../platform/yaml/problem.js';
import type { ProjectFolders } from '../run/handle/locate.js';
import { draftsDir, listDrafts, type Draft } from './drafts.js';
import { titleOf } from './prompt.js';

export const draftsOf = ({ home, key }: ProjectFolders): Promise<Draft[]> =>
  listDrafts(draftsDir(home.dir, key), (problem) => say(messageOf(problem), 'yellow'));

export const describeDrafts = (drafts: Draft[]): string =>
  drafts.map(({ name, progress }) => `  ${name}  ${titleOf(progress.request)}`).join('\n');

/** Takes over the draft of that name. With `true` for a name, it takes the only draft there is. */
export async function takeDraft(place: ProjectFolders, name: string | true): Promise<Draft> {
  const drafts = await draftsOf(place);
  const [draft, other] = drafts.filter((candidate) => name === true || candidate.name === name);
  if (draft && !other) return draft.take();
  if (drafts.length === 0)
    throw new UserError('This project has no unfinished plan.', { next: '`storyrun plan REQUEST` begins one.' });
  throw new UserError(name === true ? 'Several plans are unfinished.' : `There is no draft ${quoted(name)}.`, {
    next: `Name one of these:\n${describeDrafts(drafts)}`,
  });
}
