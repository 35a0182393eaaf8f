// What a run takes over from the person's git config.
import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { readTextIfExists } from '../files/files.js';
import type { Env } from '../processes/variables.js';
import type { Git } from './command.js';

export type Setting = [key: string, value: string];

/** How files turn into blobs and back, and what common hooks read. Remotes and credentials stay behind. */
const CARRIED = /^(core\.(autocrlf|eol|whitespace)$|filter\.|hooks\.|secrets\.|user\.(name|email)$)/;
const FALLBACK = { name: 'storyrun', email: 'storyrun@localhost' };

export async function readSettings(git: Git): Promise<Setting[]> {
  return (await git.records(['config', '--list', '-z'])).map((record) => {
    const cut = record.indexOf('\n');
    return cut < 0 ? [record, 'true'] : [record.slice(0, cut), record.slice(cut + 1)];
  });
}

export const valueOf = (settings: Setting[], key: string): string | undefined =>
  settings.findLast(([name]) => name === key)?.[1];

const FILTER_COMMAND = /^filter\.(?!lfs\.).+\.(clean|smudge|process)$/;

/**
 * The engine runs filters outside the sandbox. Started in a job's tree, `./filter.sh` or `python -m nbstripout` would
 * run what the job has put there, so the engine's git names the checkout as the place to start them.
 */
const startedInCheckout = (command: string): string => `cd "\${STORYRUN_FILTER_DIR:-.}" || exit; ${command}`;

export const carriedSettings = (settings: Setting[]): Setting[] =>
  settings
    .filter(([key]) => CARRIED.test(key))
    .map(([key, value]) => [key, value && FILTER_COMMAND.test(key) ? startedInCheckout(value) : value]);

export function configText(settings: Setting[]): string {
  const quote = (text: string): string => `"${text.replace(/[\\"]/g, '\\$&').replace(/\n/g, '\\n')}"`;
  const section = ([key, value]: Setting): string => {
    const [first, last] = [key.indexOf('.'), key.lastIndexOf('.')];
    const subsection = first < last ? ` ${quote(key.slice(first + 1, last))}` : '';
    return `[${key.slice(0, first)}${subsection}]\n\t${key.slice(last + 1)} = ${quote(value)}\n`;
  };
  return settings.map(section).join('');
}

/** The person's own ignore or attribute rules, which apply to all of their repositories. */
export async function globalRules(git: Git, kind: 'ignore' | 'attributes'): Promise<string> {
  const named = await git.ask(['config', '--path', kind === 'ignore' ? 'core.excludesFile' : 'core.attributesFile']);
  const configHome = git.env.XDG_CONFIG_HOME || join(git.env.HOME ?? homedir(), '.config');
  const file = resolve(git.cwd, named ?? join(configHome, 'git', kind));
  // Git passes over a file that it cannot read, too.
  return (await readTextIfExists(file).catch(() => '')) ?? '';
}

/** The person as git would name them, or storyrun where git would guess or refuse. */
export function identityOf(settings: Setting[], env: Env): Env {
  const identity: Env = {};
  for (const role of ['author', 'committer']) {
    for (const field of ['name', 'email'] as const) {
      const variable = `GIT_${role}_${field}`.toUpperCase();
      const configured = valueOf(settings, `${role}.${field}`) || valueOf(settings, `user.${field}`);
      identity[variable] = env[variable] || configured || (field === 'email' && env.EMAIL) || FALLBACK[field];
    }
  }
  return identity;
}
