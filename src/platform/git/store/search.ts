import type { Git } from '../command.js';

/** Which text files of `tree` hold which of `texts`. Paths are as git names them. */
export async function mentionsIn(git: Git, tree: string, texts: string[]): Promise<Mention[]> {
  const lines = [...new Set(texts)].filter((text) => !text.includes('\n'));
  if (lines.length === 0) return [];
  const form = ['--full-name', '--no-line-number', '--no-column', '--no-color', '-z'];
  const args = ['grep', '-I', '-F', '-o', ...form, '-f', '-', tree, '--'];
  const { ok, stdout, stderr } = await git.attempt(args, { input: lines.join('\n') });
  // Exit code 1, with no complaint, says that nothing was found.
  if (!ok && stderr !== 'it ended with exit code 1')
    throw new Error(`The base could not be searched: ${stderr.trim()}`);
  return [...new Set(stdout.toString().split('\n').filter(Boolean))].map((line) => {
    const [path = '', text = ''] = line.slice(tree.length + 1).split('\0');
    return { path, text };
  });
}

/** A file of the base, and a text that it holds. */
export interface Mention {
  path: string;
  text: string;
}
