import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

// This code runs from any depth under dist/, since it is bundled into each program, and from src/ in tests.
const ROOT = import.meta.url.replace(/^(.*\/)(dist|src)\/.*$/, '$1');

/** A file that ships with storyrun, such as `prompts/verifier.md` or `dist/worker/worker-main.js`. */
export function packagePath(path: string): string {
  return fileURLToPath(new URL(path, ROOT));
}

export interface Build {
  version: string;
  /** A digest of the compiled code. */
  id: string;
  /** A digest of the workflows' code, with the rules that they apply. */
  workflows: string;
  built_at: string;
}

export function thisBuild(): Build {
  return JSON.parse(readFileSync(packagePath('dist/build.json'), 'utf8')) as Build;
}
