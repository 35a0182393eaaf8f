// What a team expects of a pull request beside its commits: their template, labels, reviewers and a commit status.
import { TrackerError } from '../outbound/errors.js';
import type { Git } from '../platform/git/command.js';
import { clip, plural } from '../platform/text.js';
import type { Config } from '../project/config/schema.js';
import type { RunState } from '../run/state/state.js';
import type { PullRequest, PullRequests, Repository } from './forge.js';

export const GATES_STATUS = 'storyrun/gates';
const TEMPLATE_FOLDERS = ['.forgejo/', '.gitea/', '.github/', '', 'docs/'];
const LONGEST_TEMPLATE = 8000;

/** Returns the repository's pull request template at `commit`, without the front matter that Gitea allows in one. */
export async function templateAt(git: Git, commit: string): Promise<string> {
  const listing = ['ls-tree', '-z', '--full-tree', '--name-only', commit, '--'];
  const paths = await git.records([...listing, ...TEMPLATE_FOLDERS.map((folder) => folder || '.')]);
  const [path] = TEMPLATE_FOLDERS.flatMap((folder) =>
    paths.filter((one) => one.toLowerCase().replace(/\.(md|txt)$/, '') === `${folder}pull_request_template`),
  );
  const text = (path && (await git.ask(['cat-file', 'blob', `${commit}:${path}`]))) || '';
  const body = text
    .replace(/^\ufeff/, '')
    .replaceAll('\r\n', '\n')
    .replace(/^---\n[^]*?\n---(\n|$)/, '');
  return clip(body.trim(), LONGEST_TEMPLATE);
}

/** The pull request is of use without these, so a refusal is only noted. */
async function noting(notes: string[], what: string, work: () => Promise<void>): Promise<void> {
  await work().catch((error: unknown) => {
    if (!(error instanceof TrackerError && error.stuck)) throw error;
    notes.push(`${what} ${error.message}`);
  });
}

/** Gives a new pull request its labels and reviewers. Returns notes on what the forge refused. */
export async function introduce(
  { issues }: Repository,
  pulls: PullRequests,
  { number }: PullRequest,
  { labels = [], reviewers = [] }: Config['forge'] = {},
): Promise<string[]> {
  const notes: string[] = [];
  if (labels.length > 0) await noting(notes, 'It has no labels.', () => issues.addLabels(number, labels));
  // They are asked one at a time, since one name that is refused, such as the author's own, fails the whole request.
  for (const name of reviewers)
    await noting(notes, `${name} was not asked for a review.`, () => pulls.requestReview(number, name));
  return notes;
}

/** Only the delivered commit gets the status, so a rule that requires it keeps out any commit that is not proven. */
export async function showGates({ checks }: Repository, state: RunState, { url }: PullRequest): Promise<string[]> {
  const { delivered, proof, refresh } = state;
  const gates = (refresh ? refresh.before.proof : proof)?.gates ?? [];
  if (!delivered || gates.length === 0 || gates.some(({ status }) => status === 'red')) return [];
  const unproven = gates.filter(({ status }) => status === 'unproven').map(({ gate }) => gate);
  const green = `${plural(gates.length - unproven.length, 'gate is', 'gates are')} green.`;
  const description = clip(unproven.length > 0 ? `${green} Unproven: ${unproven.join(', ')}.` : green, 140);
  const notes: string[] = [];
  await noting(notes, 'Its commit has no status.', async () => {
    if (!(await checks.statusesOf(delivered)).some(({ name }) => name === GATES_STATUS))
      await checks.pass(delivered, { name: GATES_STATUS, description, url });
  });
  return notes;
}
