import {
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  visit,
  type Alias,
  type Document,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { nameOf, nearest, quoted, suggest, type Path, type Problem } from './problem.js';
import { isListOfTexts, isOpen, itemShape, keyShape, knownKeys, ofType, takes, type Shape } from './shape.js';

export const LIMITS = { depth: 50, values: 50_000, characters: 4_000_000 };
const BOOLEANS = new Map(Object.entries({ true: true, yes: true, on: true, false: false, no: false, off: false }));

export const pathKey = (path: Path): string => path.map(String).join('\n');

export interface Values {
  value: unknown;
  /** By `pathKey`. */
  lines: Map<string, number>;
  /** The keys that an unknown key is probably a typo of, by `pathKey`. They are not also reported as missing. */
  misspelt: Set<string>;
  errors: Problem[];
}

class Unreadable extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

/** Gives each value the type that the schema expects: `007` stays text in an id, `"2"` is a number in a limit. */
export function valuesOf(document: Document, root: Shape, lineAt: (offset: number) => number): Values | Problem {
  const found: Values = { value: undefined, lines: new Map(), misspelt: new Set(), errors: [] };
  const targets = aliasTargets(document);
  const spent = { values: 0, characters: 0 };
  const lineOf = (node: unknown): number => lineAt((isNode(node) && node.range?.[0]) || 0);

  function resolve(node: unknown, depth: number): unknown {
    const target = isAlias(node) ? targets.get(node) : node;
    const line = lineOf(node);
    if (isAlias(node) && !target)
      throw new Unreadable({ line, message: `*${node.source} refers to no anchor. Quote it if it is text.` });
    spent.characters += isScalar(target) ? (target.source?.length ?? 0) : 0;
    const excess = excessOf(depth, ++spent.values, spent.characters);
    if (!excess) return target;
    const message = `${targets.size > 0 ? 'With its aliases expanded, the' : 'The'} file ${excess}, the most that is read.`;
    throw new Unreadable({ line, message });
  }

  function convert(written: unknown, shape: Shape, path: Path): unknown {
    const node = resolve(written, path.length);
    if (isMap(node)) return convertMap(node, shape, path);
    if (isSeq(node)) {
      return node.items.map((item, at) => {
        found.lines.set(pathKey([...path, at]), lineOf(item));
        return convert(item, itemShape(shape), [...path, at]);
      });
    }
    return isScalar(node) && node.value !== null ? convertScalar(node, shape) : null;
  }

  function pairsOf(map: YAMLMap, depth: number): Map<string, { line: number; node: unknown }> {
    const pairs = new Map<string, { line: number; node: unknown }>();
    for (const pair of map.items) {
      const key = resolve(pair.key, depth);
      const name = isScalar(key) ? (key.source ?? '') : String(key);
      const line = lineOf(pair.key);
      const earlier = pairs.get(name);
      if (earlier)
        found.errors.push({ line, message: `Duplicate key ${quoted(name)}: it is also on line ${earlier.line}.` });
      else pairs.set(name, { line, node: pair.value });
    }
    const merged = resolve(pairs.get('<<')?.node, depth);
    const sources = isSeq(merged) ? merged.items.map((item) => resolve(item, depth)) : [merged];
    if (!sources.every(isMap)) return pairs;
    pairs.delete('<<');
    for (const [name, pair] of sources.flatMap((source) => [...pairsOf(source, depth + 1)]))
      if (!pairs.has(name)) pairs.set(name, pair);
    return pairs;
  }

  function convertMap(map: YAMLMap, shape: Shape, path: Path): unknown {
    const entries: [string, unknown][] = [];
    const known = knownKeys(shape);
    for (const [name, { line, node }] of pairsOf(map, path.length)) {
      const inner = keyShape(shape, name);
      if (!inner) {
        const where = path.length > 0 ? ` in ${nameOf(path)}` : '';
        const hint = knownKeys(root).includes(name) ? 'It belongs at the top level, unindented.' : suggest(name, known);
        found.errors.push({ line, message: `Unknown key ${quoted(name)}${where}. ${hint}` });
        found.misspelt.add(pathKey([...path, nearest(name, known) ?? name]));
        continue;
      }
      found.lines.set(pathKey([...path, name]), line);
      const isField = ofType(shape, 'object').some((choice) => choice.properties);
      const value = convert(node, inner, [...path, name]) ?? emptyValue(inner, isField);
      if (value !== undefined) entries.push([name, value]);
    }
    return Object.fromEntries(entries);
  }

  try {
    return { ...found, value: convert(document.contents, root, []) ?? {} };
  } catch (error) {
    if (error instanceof Unreadable) return error.problem;
    throw error;
  }
}

function excessOf(depth: number, values: number, characters: number): string | undefined {
  if (depth > LIMITS.depth) return `is nested more than ${LIMITS.depth} deep`;
  if (values > LIMITS.values) return `has more than ${LIMITS.values} values`;
  return characters > LIMITS.characters ? `has more than ${LIMITS.characters} characters` : undefined;
}

function aliasTargets(document: Document): Map<Alias, unknown> {
  const anchors = new Map<string, unknown>();
  const targets = new Map<Alias, unknown>();
  visit(document, {
    Node(_, node) {
      if (isAlias(node)) targets.set(node, anchors.get(node.source));
      else if (node.anchor) anchors.set(node.anchor, node);
    },
  });
  return targets;
}

function convertScalar(node: Scalar, shape: Shape): unknown {
  const text = node.source ?? '';
  if (isOpen(shape)) return node.value;
  if ((takes(shape, 'number') || takes(shape, 'integer')) && /^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text))
    return Number(text);
  if (takes(shape, 'boolean') && BOOLEANS.has(text.toLowerCase())) return BOOLEANS.get(text.toLowerCase());
  return isListOfTexts(shape) ? [convertScalar(node, itemShape(shape))] : text;
}

/** What `key:` means with nothing after it. A field falls back to its default; a name that the person chose stays. */
function emptyValue(shape: Shape, isField: boolean): unknown {
  if (isOpen(shape)) return null;
  if (takes(shape, 'array')) return shape.default === undefined ? [] : undefined;
  if (isField) return undefined;
  return takes(shape, 'string') ? '' : {};
}
