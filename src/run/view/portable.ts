import { dirname, join, relative } from 'node:path';
import { escapeRegExp } from '../../platform/text.js';
import type { RunState } from '../state/state.js';

/** Rewrites this machine's paths in a text, since the report is committed and read elsewhere. */
export function withoutMachinePaths({ root, top, record, dir, worktree }: RunState['where']): (text: string) => string {
  const inRepository = relative(top, root);
  // The clone lies beside the worktree, unless the run works in the checkout.
  const treesDir = worktree === root ? dir : join(worktree, relative(root, top), '..');
  const trees = [worktree, join(treesDir, 'clone', inRepository), root];
  const userHomes = [root, dir].flatMap((path) => /^\/(?:(?:home|Users)\/[^/]+|root)(?=\/|$)/.exec(path) ?? []);
  const names: [path: string, name: string][] = [
    ...trees.map((path): [string, string] => [path, '.']),
    [top, relative(root, top) || '.'],
    [record, relative(root, record)],
    [dir, '$RUN'],
    [treesDir, '$RUN'],
    [dirname(dirname(dirname(dir))), '$STORYRUN_HOME'],
    ...userHomes.map((path): [string, string] => [path, '~']),
  ];
  const nameOf = new Map(names.filter(([path]) => path.length > 1));
  const paths = [...nameOf.keys()].sort((a, b) => b.length - a.length).map(escapeRegExp);
  const pattern = new RegExp(`(?:file://|(?<![\\w.-]))(${paths.join('|')})(?![\\w-]|\\.\\w)(/?)`, 'g');
  return (text) =>
    text.replace(pattern, (_, path: string, slash: string) => {
      const name = nameOf.get(path);
      return name === '.' && slash ? '' : `${name}${slash}`;
    });
}
