import type { Grammar } from '../languages.js';
import type { Node } from '../parse.js';
import { annotatedTests } from './annotated.js';
import { batsTests } from './bats.js';
import type { FoundTest } from './found.js';
import { javaScriptTests } from './javascript.js';
import { pythonTests } from './python.js';
import { rubyTests } from './ruby.js';

/** What finds the tests in each language's syntax tree. */
export const TEST_READERS: Record<Grammar, (root: Node, grammar: Grammar) => FoundTest[]> = {
  javascript: javaScriptTests,
  typescript: javaScriptTests,
  tsx: javaScriptTests,
  python: pythonTests,
  go: annotatedTests,
  rust: annotatedTests,
  java: annotatedTests,
  kotlin: annotatedTests,
  'c-sharp': annotatedTests,
  php: annotatedTests,
  ruby: rubyTests,
  bash: batsTests,
};
