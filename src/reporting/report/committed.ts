// The report as a story's branch holds it, in `history_dir`.
import { posix } from 'node:path';
import { Git } from '../../platform/git/command.js';
import { resolveBase } from '../../platform/git/repository/repository.js';
import type { Project } from '../../platform/git/types.js';
import { FORMATTER_SETTINGS } from '../../platform/markdown/formatter-marks.js';
import { settingsOf } from '../history/read.js';

/** The JSON takes one line and a forge folds the folder, so that the branch's diff is about the change. */
export const historyFiles = ({ markdown, json }: { markdown: string; json: string }): Record<string, string> => ({
  'report.md': markdown,
  'report.json': `${JSON.stringify(JSON.parse(json))}\n`,
  '.gitattributes': '* linguist-generated gitlab-generated\n',
  ...FORMATTER_SETTINGS,
});

export interface CommittedReport {
  json: string;
  /** The base that holds it, or null if it was found on the story's branch. */
  mergedInto: string | null;
  /** The ref that it was read from. */
  ref: string;
}

/** Finds the report of a story that was run elsewhere: in the base, here or on a remote, or else on its branch. */
export async function committedReport(project: Project, id: string): Promise<CommittedReport | undefined> {
  const { history_dir, branch_prefix, base_branch } = await settingsOf(project);
  const git = Git.at(project.root);
  const { ref: base } = await resolveBase(project.top, base_branch);
  const refs = (await git.run(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/remotes'])).split('\n');
  const copiesOf = (branch: string): string[] => [
    branch,
    ...refs.filter((ref) => ref.replace(/^[^/]*\//, '') === branch),
  ];
  const bases = copiesOf(base);
  for (const ref of [...bases, ...copiesOf(branch_prefix + id)]) {
    const json = await git.ask(['cat-file', 'blob', `${ref}:./${posix.join(history_dir, id, 'report.json')}`]);
    if (json) return { json, mergedInto: bases.includes(ref) ? ref : null, ref };
  }
  return undefined;
}
