import { createRequire } from 'node:module';
import type * as TreeSitter from '@vscode/tree-sitter-wasm';
import { packagePath } from '../../platform/package.js';
import { grammarOf, type Grammar } from './languages.js';

export type Node = TreeSitter.Node;

let library: Promise<typeof TreeSitter> | undefined;
const parsers = new Map<Grammar, Promise<TreeSitter.Parser>>();

// The build copies the library and the grammars into dist/, since the package with Kotlin's is too large to depend on.
async function loadLibrary(): Promise<typeof TreeSitter> {
  const loaded = createRequire(packagePath('package.json'))('./dist/grammars/tree-sitter.cjs') as typeof TreeSitter;
  await loaded.Parser.init({ locateFile: (name) => packagePath(`dist/grammars/${name}`) });
  return loaded;
}

async function loadParser(grammar: Grammar, earlier: Promise<unknown>[]): Promise<TreeSitter.Parser> {
  const { Language, Parser } = await (library ??= loadLibrary());
  // Grammars are linked into one shared memory, so they load one at a time.
  await Promise.allSettled(earlier);
  return new Parser().setLanguage(await Language.load(packagePath(`dist/grammars/tree-sitter-${grammar}.wasm`)));
}

/** Gives `read` the file's syntax tree, which is freed afterwards. Undefined for a language with no grammar. */
export async function readSyntax<T>(
  path: string,
  text: string,
  read: (root: Node, grammar: Grammar) => T,
): Promise<T | undefined> {
  const grammar = grammarOf(path);
  if (!grammar) return undefined;
  if (!parsers.has(grammar)) parsers.set(grammar, loadParser(grammar, [...parsers.values()]));
  const tree = (await parsers.get(grammar))?.parse(text);
  if (!tree) throw new Error(`${path} could not be parsed.`);
  try {
    return read(tree.rootNode, grammar);
  } finally {
    tree.delete();
  }
}

const present = (nodes: (Node | null)[]): Node[] => nodes.filter((node) => node !== null);

export const isComment = ({ type }: Node): boolean => type.endsWith('comment');

/** In the order of the text, outer nodes first. */
export const findAll = (node: Node, ...types: string[]): Node[] => present(node.descendantsOfType(types));
export const childrenOf = (node: Node | null | undefined): Node[] =>
  present(node?.namedChildren ?? []).filter((child) => !isComment(child));
export const field = (node: Node | null | undefined, name: string): Node | undefined =>
  node?.childForFieldName(name) ?? undefined;

export function ancestorsOf(node: Node): Node[] {
  const ancestors: Node[] = [];
  for (let { parent } = node; parent; parent = parent.parent) ancestors.push(parent);
  return ancestors;
}

/** From 1. */
export const lineOf = ({ startPosition }: Node): number => startPosition.row + 1;
