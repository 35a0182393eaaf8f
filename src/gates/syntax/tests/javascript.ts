import { isString, stringValue } from '../literals.js';
import { childrenOf, field, findAll, type Node } from '../parse.js';
import { skipsItself, type FoundTest, type Mark } from './found.js';

const DECLARES = /^([xf]?)(test|it|specify|describe|suite|context)$/;
const MARKS: Mark[] = ['skip', 'todo', 'only'];
/** These are called with a table or a condition, and give the function that declares the test. */
const CURRIED = ['each', 'for', 'skipIf', 'runIf'];
const MODIFIERS = [...MARKS, ...CURRIED, 'concurrent', 'sequential', 'serial', 'failing', 'fails', 'describe'];

/** `it.skip.each(rows)` gives it, skip, each and "()". Empty for anything that is no chain of names and calls. */
function chainOf(node: Node | undefined): string[] {
  if (node?.type === 'identifier') return [node.text];
  if (node?.type === 'instantiation_expression') return chainOf(childrenOf(node)[0]);
  const isCall = node?.type === 'call_expression';
  if (!isCall && node?.type !== 'member_expression') return [];
  const start = chainOf(field(node, isCall ? 'function' : 'object'));
  return start.length > 0 ? [...start, isCall ? '()' : (field(node, 'property')?.text ?? '')] : [];
}

function markInOptions(options: Node | undefined): Mark | undefined {
  const isSet = (value: Node | undefined): boolean => value?.type === 'true' || isString(value);
  const pairs = options?.type === 'object' ? childrenOf(options) : [];
  return MARKS.find((mark) => pairs.some((pair) => field(pair, 'key')?.text === mark && isSet(field(pair, 'value'))));
}

function testIn(call: Node): FoundTest | undefined {
  const chain = chainOf(field(call, 'function'));
  const [first = '', ...modifiers] = chain[0] === 't' || chain[0] === 'Deno' ? chain.slice(1) : chain;
  const [, prefix, word] = DECLARES.exec(first) ?? [];
  const isKnown = (name: string, at: number): boolean =>
    name === '()' ? CURRIED.includes(modifiers[at - 1] ?? '') : MODIFIERS.includes(name);
  const list = field(call, 'arguments');
  if (!word || !list || !modifiers.every(isKnown) || CURRIED.includes(modifiers.at(-1) ?? '')) return undefined;

  const [name, ...rest] = childrenOf(list);
  const title = isString(name) ? name : undefined;
  const byPrefix = prefix === 'x' ? 'skip' : prefix === 'f' && title ? 'only' : undefined;
  const stated = MARKS.find((mark) => modifiers.includes(mark)) ?? markInOptions(rest[0]) ?? byPrefix;
  if (rest.length === 0 && !(stated && title)) return undefined;
  const isGroup = /describe|suite|context/.test(word) || modifiers.includes('describe');
  const isSkippedInside = !isGroup && rest.some((argument) => skipsItself(field(argument, 'body')));
  return {
    title: title ? stringValue(title) : '',
    start: title?.endIndex ?? list.startIndex,
    end: call.endIndex,
    tableStart: modifiers.includes('each') || modifiers.includes('for') ? call.startIndex : undefined,
    mark: stated ?? (isSkippedInside ? 'skip' : undefined),
    isGroup,
  };
}

export const javaScriptTests = (root: Node): FoundTest[] =>
  findAll(root, 'call_expression').flatMap((call) => testIn(call) ?? []);
