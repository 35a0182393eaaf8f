// An agent's login is lent as a copy. Renewing a token ends the old one, so the copy and the person's file are kept alike.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Enclosure } from './enclosure.js';
import { realOrNone } from './programs.js';

const MAX_BYTES = 1_000_000;
const LOOK_MS = 500;

function readPlain(path: string): string | undefined {
  let fd;
  try {
    fd = fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK);
    const stats = fs.fstatSync(fd);
    return stats.isFile() && stats.size <= MAX_BYTES ? fs.readFileSync(fd, 'utf8') : undefined;
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

/** A rename replaces a link, where a write would follow it. */
function replace(path: string, text: string): void {
  const draft = join(dirname(path), `.${randomUUID()}.tmp`);
  try {
    fs.writeFileSync(draft, text, { flag: 'wx', mode: 0o600 });
    fs.renameSync(draft, path);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** Neither half a file nor a logout is written back. */
function isRenewal(before: string, after: string): boolean {
  const renewed = JSON.parse(after) as object;
  return Object.keys(JSON.parse(before) as object).every((key) => key in renewed);
}

function lend(file: string, copy: string): () => void {
  let agreed: string | undefined;
  return () => {
    const real = realOrNone(file) ?? file;
    const [theirs, ours] = [readPlain(real), readPlain(copy)];
    if (theirs === undefined) return;
    try {
      if (theirs !== agreed) replace(copy, theirs);
      else if (ours !== undefined && ours !== agreed && isRenewal(agreed, ours)) replace(real, ours);
      else return;
      agreed = theirs === agreed ? ours : theirs;
    } catch {
      // Half written, or in the way: the next look tries again.
    }
  };
}

/** Fills the agent's folder. Returns the function that takes everything back. */
export function lendLogins({ dir, logins, files = {} }: NonNullable<Enclosure['agentFolder']>): () => void {
  const lent = [...logins.map((file) => basename(file)), ...Object.keys(files)].map((name) => join(dir, name));
  const clear = (): void => lent.forEach((path) => fs.rmSync(path, { recursive: true, force: true }));
  clear();
  for (const [name, text] of Object.entries(files)) replace(join(dir, name), text);
  const looks = logins.map((file) => lend(file, join(dir, basename(file))));
  const look = (): void => looks.forEach((each) => each());
  look();
  const timer = setInterval(look, LOOK_MS);
  return () => {
    clearInterval(timer);
    look();
    clear();
  };
}
