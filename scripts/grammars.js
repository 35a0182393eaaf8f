// Copies tree-sitter and its grammars into dist/. Their packages hold several times as much, so users do not get those.
import { copyFileSync, mkdirSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';

const MANY = 'node_modules/@vscode/tree-sitter-wasm';
const KOTLIN = 'node_modules/@tree-sitter-grammars/tree-sitter-kotlin';
const GRAMMARS = ['javascript', 'typescript', 'tsx', 'python', 'go', 'rust', 'java', 'c-sharp', 'ruby', 'php', 'bash'];

const FILES = {
  'tree-sitter.cjs': `${MANY}/wasm/tree-sitter.js`,
  'tree-sitter.wasm': `${MANY}/wasm/tree-sitter.wasm`,
  ...Object.fromEntries(GRAMMARS.map((name) => [`tree-sitter-${name}.wasm`, `${MANY}/wasm/tree-sitter-${name}.wasm`])),
  'LICENSE.txt': `${MANY}/LICENSE`,
  'sources.json': `${MANY}/cgmanifest.json`,
  'tree-sitter-kotlin.wasm': `${KOTLIN}/tree-sitter-kotlin.wasm`,
  'LICENSE-kotlin.txt': `${KOTLIN}/LICENSE`,
};

export function copyGrammars(root) {
  mkdirSync(join(root, 'dist/grammars'), { recursive: true });
  for (const [name, source] of Object.entries(FILES)) {
    const [from, to] = [join(root, source), join(root, 'dist/grammars', name)];
    if (statSync(to, { throwIfNoEntry: false })?.mtimeMs > statSync(from).mtimeMs) continue;
    // A running engine may load one at any time.
    copyFileSync(from, `${to}.tmp`);
    renameSync(`${to}.tmp`, to);
  }
}
