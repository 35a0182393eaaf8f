// What of this machine a sandbox shows, read-only, so that programs run in it.
import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join } from 'node:path';
import { packagePath } from '../package.js';
import type { Env } from '../processes/variables.js';
import { CERTIFICATES, TOOLCHAIN_ROOTS } from './variables.js';

/** The whole root is not mounted, because a socket such as Docker's can be used through a read-only mount too. */
export const SYSTEM = '/usr /bin /sbin /lib /lib32 /lib64 /etc /opt /sys /nix/store /var/cache/fontconfig'.split(' ');

/** Only parts of /System are shown, since it holds every disk a second time under /System/Volumes. */
export const MACOS_SYSTEM = [
  ...'/usr /bin /sbin /opt /nix/store /Applications /Library /private/etc /private/var/db /private/var/select'.split(
    ' ',
  ),
  ...['/System/Library', '/System/Cryptexes', '/System/Volumes/Preboot/Cryptexes'],
];

/** Where version managers keep what their shims start. None holds a login, as ~/.cargo or ~/.m2 may. */
const IN_HOME = [
  ...['.nvm/versions', '.volta', '.rustup', '.pyenv', '.rbenv', '.asdf', '.tool-versions', '.sdkman/candidates'],
  ...['mise', 'fnm', 'uv/python', 'uv/tools', 'pipx/venvs'].map((name) => `.local/share/${name}`),
  ...['.cache/ms-playwright', 'Library/Caches/ms-playwright', 'Library/Application Support/fnm'],
  ...['.config/mise/config.toml', '.local/share/pnpm/.tools', '.local/share/pnpm/global', '.local/share/pypoetry/venv'],
];
const BESIDE_BIN = ['lib', 'lib64', 'libexec', 'include', 'pyvenv.cfg'];
const MARKS_OF_A_TOOLCHAIN = ['conda-meta', 'pkg/tool', 'jmods', 'Cellar', 'include/node'];

export function realOrNone(path: string): string | undefined {
  try {
    return realpathSync.native(path);
  } catch {
    return undefined;
  }
}

/** A folder on PATH, and what its programs load. The folder above may be the person's home, or hold their tokens. */
function installationOf(bin: string): string[] {
  const prefix = dirname(bin);
  // These programs are links into the packages beside them. Without those, one of the same name further down PATH would run.
  if (bin.endsWith('/node_modules/.bin')) return [prefix];
  if (basename(bin) !== 'bin' || prefix === '/') return [bin];
  const isWhole = !basename(prefix).startsWith('.') && MARKS_OF_A_TOOLCHAIN.some((at) => existsSync(join(prefix, at)));
  return [bin, ...(isWhole ? [prefix] : BESIDE_BIN.map((name) => join(prefix, name)))];
}

export function toolchains(shell: Env, home: string): string[] {
  const folders = [...(shell.PATH ?? '').split(':'), dirname(process.execPath)].filter(isAbsolute);
  const named = [...TOOLCHAIN_ROOTS, ...CERTIFICATES, 'LD_LIBRARY_PATH'].flatMap(
    (name) => shell[name]?.split(':') ?? [],
  );
  return [...folders.flatMap(installationOf), ...IN_HOME.map((path) => join(home, path)), ...named.filter(isAbsolute)];
}

/** A program from npm loads the packages around it. */
export function withPackages(program: string): string {
  const real = realOrNone(program) ?? program;
  return /^.*?\/node_modules(?=\/)/.exec(real)?.[0] ?? real;
}

export function filesOfProgram(program: string): string[] {
  const folder = dirname(program);
  return [program, withPackages(program), ...(/\/\.?bin$/.test(folder) ? installationOf(folder) : [])];
}

/** storyrun itself, for the hooks and `storyrun check`: what it ships, and where its imports are found. */
export function ownFiles(): string[] {
  const { files } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8')) as { files: string[] };
  const shipped = ['package.json', 'node_modules', ...files].map(packagePath);
  return [...shipped, withPackages(packagePath('package.json'))];
}
