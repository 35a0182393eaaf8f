// What a story's path says about it. Every command needs this, so it loads nothing else.

export const isMarkdown = (path: string): boolean => /\.(md|markdown)$/i.test(path);

/** A spec that is a folder has one of these, and the first that it has is its main file. */
export const MAIN_FILES = ['proposal.md', 'requirements.md', 'bugfix.md', 'spec.md'];

/** Where other tools keep their specs. One of those can be named by its id, but `run --all` takes none. */
export const SPEC_FOLDERS = ['backlog/tasks', 'openspec/changes', 'specs', '.kiro/specs'];

/** Whether the path is the main file of a spec that is a folder. */
export function isFolderSpec(path: string): boolean {
  const [name = '', folder] = path.split('/').reverse();
  return MAIN_FILES.includes(name.toLowerCase()) && folder !== undefined && !['stories', '.', '..'].includes(folder);
}

/** A name as it can stand in a branch's name. */
export const asStoryId = (name: string): string =>
  name
    .normalize('NFD')
    .replace(/\p{M}/gu, '')
    .replace(/[^\w.-]+|\.{2,}/g, '-')
    .replace(/^[^A-Za-z0-9]+|[.-]+$/g, '');

/** A story is named by its file, a spec by its folder, and `back-7 - A title.md` by the part before the title. */
export function storyIdOf(idOrPath: string): string {
  const [name = '', folder = ''] = idOrPath.replace(/\/+$/, '').split('/').reverse();
  if (isFolderSpec(idOrPath)) return asStoryId(folder);
  if (isMarkdown(name)) return asStoryId(name.replace(/ - .*|\.\w+$/g, ''));
  return name.replace(/\.ya?ml$/i, '');
}

/** Hidden files are left out, since editors and macOS leave their own beside the real ones. */
export const isStoryFile = (name: string): boolean =>
  /^[^.].*\.(ya?ml|md|markdown)$/i.test(name) && !/^readme\./i.test(name);
