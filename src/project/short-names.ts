/** Maps each project's folder to a short name: the folder's name, with as much of its path as makes it unique. */
export function shortNames(folders: string[]): Map<string, string> {
  const roots = [...new Set(folders)];
  const nameOf = (root: string): string => {
    const ends = root.split('/').map((_, at, parts) => parts.slice(-at - 1).join('/'));
    return ends.find((end) => !roots.some((other) => other !== root && other.endsWith(`/${end}`))) ?? root;
  };
  return new Map(roots.map((root) => [root, nameOf(root)]));
}
