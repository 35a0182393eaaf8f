// The keys above a Markdown story. storyrun's own are read as in a YAML story, and any other tool's are kept as they are.
import { distance } from 'fastest-levenshtein';
import { z } from 'zod';
import type { Problem, Reading } from '../../../platform/yaml/problem.js';
import { readWith } from '../../../platform/yaml/read.js';
import { storySchema } from '../schema.js';

const { story, ...keys } = storySchema.shape;

// An id in `depends_on` is checked later, once it has the form of a story's id.
const frontMatterSchema = z
  .strictObject({ ...keys, ...story.shape, id: z.string(), depends_on: z.array(z.string()) })
  .partial();
export type FrontMatter = z.infer<typeof frontMatterSchema>;

const OWN_KEYS = Object.keys(frontMatterSchema.shape);
const plain = (key: string): string => key.toLowerCase().replace(/[_ -]/g, '');

const ownKey = (key: string): string | undefined =>
  plain(key) === 'dependencies' ? 'depends_on' : OWN_KEYS.find((own) => plain(own) === plain(key));

/** A slip in one of storyrun's keys must not pass for another tool's key, since the scope would silently be lost. */
function slipIn(key: string, line: string): string | undefined {
  if (['score', 'content', 'task'].includes(plain(key))) return undefined;
  if (/^story *:\s*(\{|$)/.test(line)) return 'Write the keys of `story` at the top level, without it.';
  if (['modify', 'donotmodify'].includes(plain(key))) return `${key} belongs under \`scope\`.`;
  const meant = OWN_KEYS.find((own) => own.length > 4 && distance(plain(own), plain(key)) <= (own.length > 7 ? 2 : 1));
  return meant && `${key} is not a key of a story. Did you mean "${meant}"?`;
}

/** The body keeps its line numbers. */
export function splitFrontMatter(text: string): { keys: string; body: string } {
  const [whole = '', keys = ''] = /^(\s*---[ \t]*\n(?:[^]*?\n)??)(?:---|\.\.\.)[ \t]*(?:\n|$)/.exec(text) ?? [];
  // A document may also begin with a rule, and have another further down.
  if (!/^\s*---\s*(#.*\n\s*)*(["']?\w[\w -]*["']? *:|$)/.test(keys)) return { keys: '', body: text };
  return { keys: keys.replace('---', ''), body: whole.replace(/[^\n]/g, '') + text.slice(whole.length) };
}

const FENCED = /^ *(```|~~~)[^]*?^ *\1/gm;
const STRAY_KEY =
  /^(scope(?=:\s*\{?\s*(do_not_)?modify:)|do_not_modify|depends_on|removes_tests|no_failing_test|stage_exceptions) *[:=]/m;

/** Front matter that is not closed, or not at the top, is mere text, and its scope and waivers would be lost. */
export function strayKeys(body: string): Problem[] {
  const prose = body.replace(FENCED, (code) => code.replace(/[^\n]/g, ''));
  const found = STRAY_KEY.exec(prose);
  if (!found) return [];
  const message = `${found[1]} counts only in front matter: at the very top of the file, between two lines of \`---\`.`;
  return [{ line: prose.slice(0, found.index).split('\n').length, message }];
}

export function readFrontMatter(text: string): Reading<FrontMatter> & { others: string } {
  const [own, others, slips]: [string[], string[], Problem[]] = [[], [], []];
  let isOwn = true;
  for (const [at, line] of text.split('\n').entries()) {
    const [start = '', key] = /^["']?([A-Za-z][\w -]*?)["']? *:(?!\/\/) ?/.exec(line) ?? [];
    const name = key && ownKey(key);
    if (key) isOwn = name !== undefined;
    const slip = key && !name && slipIn(key, line);
    if (slip) slips.push({ line: at + 1, message: slip });
    own.push(!isOwn ? '' : key && name ? `${name}: ${line.slice(start.length)}` : line);
    if (!isOwn) others.push(line);
  }
  const isEmpty = own.every((line) => /^\s*(#.*)?$/.test(line));
  const reading = readWith(frontMatterSchema, isEmpty ? '{}' : own.join('\n'));
  return { ...reading, errors: [...slips, ...reading.errors], others: others.join('\n').trim() };
}
