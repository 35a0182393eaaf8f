import { clip, oneLine, printable } from '../platform/text.js';
import type { Plan } from './plan/plan.js';

const TYPES = 'feat|fix|chore|docs|refactor|test|build|ci|perf|style|revert';
/** The start of a Conventional Commits header, such as `fix(api): `. */
export const CONVENTIONAL = new RegExp(`^((?:${TYPES})(?:\\([^)]*\\))?!?): `);
const TYPE_OF_PIPELINE = new Map([
  ['quick', 'fix'],
  ['docs', 'docs'],
  ['refactor', 'refactor'],
]);
/** The longest header that commitlint's conventional rules allow. */
const MAX_HEADER = 100;
const MAX_TITLE = 72;

/** A title from a request: its first line or, if that is long, its first clause or as many words as fit. */
export function titleFrom(request: string): string {
  const line = oneLine(printable(request).trim().split('\n')[0] ?? '', Infinity).replace(/\.$/, '');
  if (line.length <= MAX_TITLE) return line;
  const start = line.slice(0, MAX_TITLE);
  return /^.{24,}?(?=[.:;] )/.exec(start)?.[0] ?? clip(`${start.replace(/,? \S*$/, '')}…`, MAX_TITLE);
}

export const commitType = (pipeline = ''): string => TYPE_OF_PIPELINE.get(pipeline) ?? 'feat';

/**
 * Conventional Commits allows no capital at the start and no full stop. A name such as `HttpClient` keeps its spelling,
 * in backticks.
 */
function asSubject(title: string): string {
  const [word] = /^\p{Lu}[\p{L}\d_]*/u.exec(title) ?? [''];
  const isName = /.\p{Lu}/u.test(word);
  return ((isName ? `\`${word}\`` : word.toLowerCase()) + title.slice(word.length)).replace(/\.+$/, '');
}

/**
 * Fills in the `commit_message` template. `type` applies unless the title starts with its own. It defaults to `chore`,
 * for commits of storyrun's own files.
 */
export function fillMessage(
  { commit_message }: Pick<Plan['config'], 'commit_message'>,
  { id, title, type = 'chore' }: { id: string; title: string; type?: string },
): string {
  const text = oneLine(printable(title.replace(/\s/g, ' ')));
  const [prefix = '', ownType = type] = CONVENTIONAL.exec(text) ?? [];
  const fill = (shown: string): string =>
    commit_message.replace(/\{(id|type|title)\}/g, (_, name: 'id') => ({ id, type: ownType, title: shown })[name]);
  if (!commit_message.startsWith('{type}') && !CONVENTIONAL.test(commit_message)) return fill(text);
  const room = MAX_HEADER - fill('').split('\n')[0]!.length;
  return fill(oneLine(asSubject(text.slice(prefix.length)), Math.max(room, 20)));
}

/** The message of the commit that holds the story's work. */
export function commitMessage({ config, pipeline, story: { story } }: Plan): string {
  return fillMessage(config, { ...story, type: commitType(pipeline.name) });
}

/** The message of any other commit on a story's branch, such as the report's. */
export function choreMessage({ config, story: { story } }: Plan, title: string): string {
  return fillMessage(config, { id: story.id, title });
}
