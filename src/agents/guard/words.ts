import picomatch from 'picomatch';
import type { ParsedScript, SyntaxNode, Word, WordPart } from 'unbash';
import { UNKNOWN, isKnown, pathFrom, type Machine } from './machine.js';

/** The shell's variables. `PWD` is the current folder, and `@` holds the arguments. */
export type Variables = Map<string, string>;

export interface WordContext {
  variables: Variables;
  machine: Machine;
  /** Reads a command substitution, and returns its output. */
  substitute(script: ParsedScript): string;
  /** Reads the commands inside a node whose own value cannot be worked out. */
  search(node: SyntaxNode): void;
}

/** Separates the words that one expansion becomes. */
export const GAP = '\ue001';
const MAX_WORDS = 200;

export const cwdOf = (variables: Variables): string => variables.get('PWD') ?? UNKNOWN;

function variable(name: string, { variables }: WordContext): string {
  if (/^[1-9]\d*$/.test(name)) return variables.get('@')?.split(GAP)[Number(name) - 1] ?? UNKNOWN;
  return variables.get(name === '*' ? '@' : name) ?? UNKNOWN;
}

function textOf(part: WordPart, context: WordContext): string {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
    case 'Glob':
      return part.value;
    case 'DoubleQuoted':
    case 'LocaleString':
      return joinParts(part.parts, context);
    case 'SimpleExpansion':
      return variable(part.text.slice(1), context);
    case 'CommandExpansion':
      return part.script ? context.substitute(part.script).trimEnd() : UNKNOWN;
    case 'ParameterExpansion': {
      context.search(part);
      const { prefix, index, operation, parameter } = part;
      const value = variable(parameter, context);
      const isKept = !operation || (operation.type === 'Default' && !operation.operator.endsWith('+') && value !== '');
      return isKept && !prefix && !index ? value : UNKNOWN;
    }
    default:
      context.search(part);
      return UNKNOWN;
  }
}

export function joinParts(parts: readonly WordPart[], context: WordContext): string {
  return parts.map((part) => textOf(part, context)).join('');
}

function withHome(text: string, word: Word, context: WordContext): string {
  if (!word.text.startsWith('~')) return text;
  return text.replace(/^~[^/]*/, (tilde) => (tilde === '~' ? variable('HOME', context) : UNKNOWN));
}

/** The value of a word in a place where the shell neither splits nor globs, such as an assignment. */
export function valueOf(word: Word, context: WordContext): string {
  return withHome(word.parts ? joinParts(word.parts, context) : word.value, word, context);
}

/** The arguments that a word becomes. */
export function expand(word: Word, context: WordContext): string[] {
  if (!word.parts) return [valueOf(word, context)];
  let texts = [''];
  for (const part of word.parts) {
    const choices = choicesOf(part, context);
    texts = texts.flatMap((text) => choices.map((choice) => text + choice)).slice(0, MAX_WORDS);
  }
  const isQuoted = word.parts.some(({ type }) => type.endsWith('Quoted')) && word.text !== '"$@"';
  const words = texts.flatMap((text) => withHome(text, word, context).split(GAP)).filter((text) => text || isQuoted);
  const isGlob = word.parts.some(({ type, text }) => type === 'Glob' || (type === 'BraceExpansion' && /\*/.test(text)));
  return isGlob ? words.flatMap((pattern) => matchesOf(pattern, context)) : words;
}

function choicesOf(part: WordPart, context: WordContext): string[] {
  if (part.type === 'BraceExpansion' && /^\{[^{}$`'"\\]*,[^{}$`'"\\]*\}$/.test(part.text)) {
    return part.text.slice(1, -1).split(',');
  }
  const text = textOf(part, context);
  return [part.type.endsWith('Expansion') ? text.replace(/\s+/g, GAP) : text];
}

function matchesOf(pattern: string, { variables, machine }: WordContext): string[] {
  const cwd = cwdOf(variables);
  if (!isKnown(pathFrom(cwd, pattern))) return [pattern];
  let found = [''];
  for (const [index, name] of pattern.split('/').entries()) {
    const matches = /[*?[]/.test(name) ? picomatch(name, { nonegate: true, nobrace: true, posix: true }) : undefined;
    const folders = found.map((path) => (index === 0 ? path : `${path}/`));
    const namesIn = (folder: string): string[] =>
      matches ? machine.list(pathFrom(cwd, folder)).filter((entry) => matches(entry)) : [name];
    found = folders.flatMap((folder) => namesIn(folder).map((entry) => folder + entry)).slice(0, MAX_WORDS);
  }
  const existing = found.filter((path) => machine.kindOf(pathFrom(cwd, path)));
  return existing.length > 0 ? existing : [pattern];
}
