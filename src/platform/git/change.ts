/** One path that differs between two trees. A rename is a deletion and an addition. */
export interface Change {
  /** Relative to the project. In a monorepo, a path outside the project starts with `../`. */
  path: string;
  kind: 'added' | 'modified' | 'deleted';
}

/** The added paths, each as the outermost folder that held no file before. */
export function outermostNew(changes: Change[], filesBefore: string[]): string[] {
  const ancestry = (path: string): string[] => path.split('/').map((_, at, parts) => parts.slice(0, at + 1).join('/'));
  const known = new Set(filesBefore.flatMap(ancestry));
  const added = changes.filter(({ kind }) => kind === 'added');
  const isNew = (path: string): boolean => !known.has(path) && !path.endsWith('..');
  return [...new Set(added.map(({ path }) => ancestry(path).find(isNew) ?? path))];
}

export const pathsOf = (changes: { path: string }[]): string[] => changes.map(({ path }) => path);
