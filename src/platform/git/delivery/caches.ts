// What tools leave in a tree and can make again. None of it belongs in a change.

/** GitHub warns of a larger file, and refuses a push that holds one of twice the size. */
export const MAX_DELIVERED_BYTES = 50_000_000;

const DEPENDENCY_FOLDER = /^(node_modules|bower_components|__pypackages__|\.pnpm-store|\.tox|\.nox|\.pixi)$/;
const CACHE_FOLDER =
  /^(__pycache__|\.(cache|npm|gradle|turbo|next|nuxt|svelte-kit|vite|nyc_output|hypothesis|dart_tool|terraform|\w+[_-]cache)|.+\.egg-info)$/;
const CACHE_FILE = /^(\.DS_Store|\.coverage|\.(eslint|stylelint)cache|nohup\.out|.+\.(pyc|tsbuildinfo|swp))$/;
const FIXTURES = /(^|\/)(_*fixtures?_*|testdata)\//;

const nameOf = (path: string): string => path.slice(path.lastIndexOf('/') + 1);

/** `holds` says whether the folder has an entry of that name. Tests of a module loader keep packages as fixtures. */
export function isDependencyFolder(path: string, holds: (name: string) => boolean): boolean {
  return (DEPENDENCY_FOLDER.test(nameOf(path)) && !FIXTURES.test(path)) || holds('pyvenv.cfg');
}

export function isCacheFolder(path: string, holds: (name: string) => boolean): boolean {
  const isCoverage = /^(coverage|htmlcov)$/.test(nameOf(path)) && COVERAGE_FILES.some(holds);
  return CACHE_FOLDER.test(nameOf(path)) || isCoverage || holds('CACHEDIR.TAG');
}

const COVERAGE_FILES = ['lcov.info', 'coverage-final.json', 'clover.xml', 'status.json', 'tmp'];

export const isCacheFile = (path: string): boolean => CACHE_FILE.test(nameOf(path));

/** A project may commit such a file on purpose, so it counts as a cache only where git ignores it. */
export const isCompiled = (path: string): boolean => /\.(o|obj|a|so|dylib|rlib|class|beam|pdb)$/.test(path);
