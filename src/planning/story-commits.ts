// The commits that hold approved stories. Each is built in the draft's own git store, so that the person's index is not
// touched.
import { posix } from 'node:path';
import { readAt } from '../platform/git/repository/repository.js';
import { signedCommit, signsCommits } from '../platform/git/store/signing.js';
import { Store } from '../platform/git/store/store.js';
import { withFiles } from '../platform/git/store/trees.js';
import type { Project } from '../platform/git/types.js';
import { prefixOf, storeDirOf, toRepositoryPath } from '../platform/git/workspace/layout.js';
import type { Env } from '../platform/processes/variables.js';
import { oneLine } from '../platform/text.js';
import { choreMessage } from '../project/commits/message.js';
import type { Config } from '../project/config/schema.js';
import { storyText } from '../project/stories/draft-text.js';
import { plannedFile } from '../project/stories/planned.js';
import type { Story } from '../project/stories/schema.js';
import type { Draft } from './drafts.js';

export interface Landing {
  project: Project;
  config: Config;
  draft: Draft;
  /** Approved, and in the order in which they are built. */
  stories: Story[];
  /** The ids of the project's runs. */
  runs: string[];
  push: boolean;
}

const pathOf = ({ project, config }: Landing, { story }: Story): string =>
  toRepositoryPath(prefixOf(project), plannedFile(config, story.id));

/** Whether the commit contains this story. The time of approval tells it from another story with the same id. */
export async function containsStory(landing: Landing, story: Story, commit: string): Promise<boolean> {
  const text = await readAt(landing.project.top, commit, pathOf(landing, story));
  return Boolean(story.approval && text?.includes(story.approval.at));
}

function messageFor(config: Config, stories: Story[]): string {
  const story = stories[0] as Story;
  const ids = stories.map((one) => one.story.id).join(', ');
  const [more, noun] = stories.length > 1 ? [` and ${stories.length - 1} more`, 'stories'] : ['', 'story'];
  const title = `Plan "${oneLine(story.story.title)}"${more}`;
  return `${choreMessage({ config, story }, title, `This adds the approved ${noun} ${ids}, and changes no code.`)}\n`;
}

/** Makes one commit that adds these stories, which have their ids. */
export async function commitOn(
  landing: Landing,
  stories: Story[],
  parent: string,
): Promise<{ store: Store; commit: string; isUnsigned: boolean }> {
  const { project, config, draft } = landing;
  const store = new Store(storeDirOf(draft.dir), project.top, process.env as Env);
  await store.ensure();
  await store.fetch(parent);
  const schema = posix.relative(`/${config.stories_dir}`, '/.harness/schemas/story.json');
  const files = stories.map((story): [string, string] => [
    pathOf(landing, story),
    `# yaml-language-server: $schema=${schema}\n${storyText(story)}`,
  ]);
  const tree = await withFiles(store, parent, files);
  const message = messageFor(config, stories);
  const identity = await store.identity();
  const signs = await signsCommits(store);
  const signed = signs
    ? await signedCommit(store, { tree, parent, message: Buffer.from(message), identity })
    : undefined;
  return {
    store,
    commit: signed ?? (await store.commit(tree, parent, message, identity)),
    isUnsigned: signs && !signed,
  };
}
