import { mkdtemp, open, realpath, rm, type FileHandle } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join, relative, resolve } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { UserError } from '../../platform/errors.js';
import type { Git } from '../../platform/git/command.js';
import { branchTip } from '../../platform/git/repository/repository.js';
import { LineSplitter } from '../../platform/jobs/lines.js';
import { print, say, type Style } from '../../platform/terminal/output.js';
import { escapeControls } from '../../platform/text.js';
import { locateToRead } from '../../pool/client/find.js';
import { maskFor, masked } from '../../run/folder/secrets.js';
import { DIFF_TREE, treesOf, withoutReport, workSoFar } from '../../run/folder/work.js';

const STYLES: [RegExp, Style][] = [
  [/^(diff |index |--- |\+\+\+ |new file|deleted file|rename |similarity )/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
];

async function pathspecsOf(top: string, paths: string[]): Promise<string[]> {
  const cwd = await realpath(process.cwd());
  return paths.map((path) => {
    const inRepository = relative(top, resolve(cwd, path)) || '.';
    if (!/^\.\.(\/|$)/.test(inRepository)) return inRepository;
    throw new UserError(`${path} is outside the repository at ${top}.`, {
      next: 'Name files as they are in your checkout.',
    });
  });
}

/**
 * The output goes through a file, since a patch can be larger than memory. The file is unlinked at once, since a closed
 * pipe ends the process abruptly.
 */
async function outputOf(git: Git, args: string[]): Promise<FileHandle> {
  const folder = await mkdtemp(join(tmpdir(), 'storyrun-diff-'));
  const file = join(folder, 'diff');
  try {
    await git.run(args, { file });
    return await open(file);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A terminal gets colour, and control characters spelt out; anything else gets a patch that applies. */
async function show(patch: AsyncIterable<Buffer>): Promise<void> {
  if (!process.stdout.isTTY) return pipeline(patch, process.stdout, { end: false });
  const splitter = new LineSplitter();
  const showLine = (line: string): void =>
    print(escapeControls(line.replace(/\r$/, '')), STYLES.find(([start]) => start.test(line))?.[1]);
  for await (const chunk of patch) for (const line of splitter.push(chunk)) showLine(line);
  for (const line of splitter.end()) showLine(line);
}

export default async function diff(
  id: string,
  paths: string[],
  options: { nameStatus?: boolean; stat?: boolean },
): Promise<void> {
  const { state, recordOnly, work } = await locateToRead(id);
  const pathspecs = await pathspecsOf(state.where.top, paths);
  const nothing = `${state.id} has changed nothing${paths.length > 0 ? ` in ${paths.join(', ')}` : ''}${state.completed ? '' : ' yet'}.`;
  const range = work ?? (await workSoFar(state, { hasStore: !recordOnly }));
  if (!range) return say(nothing);
  const tip = state.kind === 'story' && state.completed && !work && (await branchTip(state.where.top, state.branch));
  if (tip && tip !== state.delivered)
    say(`This is what was delivered. ${state.branch} has changed since it was proven.`, 'yellow');

  const summary = options.nameStatus ? ['--name-status'] : options.stat ? ['--stat'] : undefined;
  const form = summary ?? (process.stdout.isTTY ? ['-p'] : ['-p', '--binary']);
  const only = [...pathspecs, ...(await withoutReport(state))];
  const patch = await outputOf(range.git, [...DIFF_TREE, ...form, ...treesOf(range), '--', ...only]);
  if ((await patch.stat()).size === 0) say(nothing);
  await show(masked(await maskFor(state), patch.createReadStream()));
}
