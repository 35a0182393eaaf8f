// A sandbox gets a copy of the agent's login. Renewing a token invalidates the old one, so the copy and the user's file
// are kept in sync.
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Env } from '../processes/variables.js';
import { readKeychain, writeKeychain } from './keychain.js';
import type { StoredLogin } from './needs.js';
import { realOrNone } from './programs.js';
import type { SandboxSpec } from './spec.js';

const MAX_BYTES = 1_000_000;
const SYNC_MS = 500;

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

/** A job may have left a link at `path`. A rename replaces that link, whereas write-file-atomic would follow it. */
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

/** Where the person keeps a login. */
interface Original {
  read(): string | undefined;
  write(text: string): void;
}

function originalOf({ file, keychain }: StoredLogin, shell: Env): Original {
  if (keychain && readKeychain(keychain, shell) !== undefined)
    // The keychain gives a text with a line break back in hex.
    return {
      read: () => readKeychain(keychain, shell),
      write: (text) => writeKeychain(keychain, JSON.stringify(JSON.parse(text)), shell),
    };
  const real = (): string => realOrNone(file) ?? file;
  return { read: () => readPlain(real()), write: (text) => replace(real(), text) };
}

function syncerFor(original: Original, copy: string): () => void {
  let agreed: string | undefined;
  return () => {
    const [theirs, ours] = [original.read(), readPlain(copy)];
    if (theirs === undefined) return;
    try {
      if (theirs !== agreed) replace(copy, theirs);
      else if (ours !== undefined && ours !== agreed && isRenewal(agreed, ours)) original.write(ours);
      else return;
      agreed = theirs === agreed ? ours : theirs;
    } catch {
      // The file is half written, or something is in its place. The next sync tries again.
    }
  };
}

/** Copies the logins and files into the agent's folder. Returns a function that syncs once more and removes them. */
export function shareLogins(
  { dir, logins, files = {} }: NonNullable<SandboxSpec['agentFolder']>,
  shell: Env,
): () => void {
  const copies = [...logins.map(({ file }) => basename(file)), ...Object.keys(files)].map((name) => join(dir, name));
  const clear = (): void => copies.forEach((path) => fs.rmSync(path, { recursive: true, force: true }));
  clear();
  for (const [name, text] of Object.entries(files)) replace(join(dir, name), text);
  const syncs = logins.map((login) => syncerFor(originalOf(login, shell), join(dir, basename(login.file))));
  const sync = (): void => syncs.forEach((each) => each());
  sync();
  // Each read of the keychain starts a program, so it is synced less often.
  const timer = setInterval(sync, logins.some(({ keychain }) => keychain) ? 4 * SYNC_MS : SYNC_MS);
  return () => {
    clearInterval(timer);
    sync();
    clear();
  };
}
