// The small faults that can be made at one node of a syntax tree.
import { isNumber, isString, stringValue } from '../syntax/literals.js';
import { childrenOf, field, type Node } from '../syntax/parse.js';
import type { Dialect } from './dialects.js';
import { isErrorMessage, isIgnored } from './ignored.js';

/** From the kind that the tests of real fixes missed most often. Only a survivor tells anything new. */
export const KINDS = [
  ...['error', 'loop', 'boundary', 'operand', 'new case', 'operator', 'pattern'],
  ...['statement', 'constant', 'value', 'branch', 'negation', 'body'],
] as const;
export type Kind = (typeof KINDS)[number];

export interface Fault {
  kind: Kind;
  /** `text` replaces what lies between these two places in the file. */
  start: number;
  end: number;
  text: string;
  /** The same fault as a crash. If the tests miss that too, they never get there, or nothing can. */
  probe?: string;
  /** The code that it is about, and what that becomes, as a person would say it. */
  subject: Node;
  to: string;
}

export interface Place {
  node: Node;
  /** The nearest first. */
  ancestors: Node[];
  dialect: Dialect;
}

function replacing(kind: Kind, node: Node, text: string, subject = node, to?: string): Fault {
  const { startIndex: start, endIndex: end } = node;
  const whole = subject.text.slice(0, start - subject.startIndex) + text + subject.text.slice(end - subject.startIndex);
  return { kind, start, end, text, subject, to: to ?? whole };
}

const pairs = (kind: Kind, ...list: [string, string][]): [string, [Kind, string]][] =>
  list.flatMap(([a, b]) => [[a, [kind, b]] as [string, [Kind, string]], [b, [kind, a]]]);

const OPERATORS = new Map<string, [Kind, string]>([
  ...pairs('boundary', ['<', '<='], ['>', '>=']),
  ...pairs('negation', ['==', '!='], ['===', '!=='], ['is', 'is not'], ['in', 'not in']),
  ...pairs('operator', ['&&', '||'], ['and', 'or'], ['+', '-'], ['*', '/'], ['+=', '-='], ['<<', '>>'], ['&', '|']),
  ['%', ['operator', '*']],
  ['//', ['operator', '*']],
]);

const BINARY = /^(binary_(expression|operator)|(boolean|comparison)_operator|(augmented|compound)_assignment\w*)$/;

function operators({ node }: Place): Fault[] {
  if (!BINARY.test(node.type) || (childrenOf(node).some(isString) && /^[+%]/.test(field(node, 'operator')?.text ?? '')))
    return [];
  return node.children.flatMap((operator) => {
    const [kind, other] = (operator && !operator.isNamed && OPERATORS.get(operator.type)) || [];
    // JavaScript has `in`, but no `not in`.
    const isPythonOnly = other === 'not in' && node.type !== 'comparison_operator';
    return operator && kind && other && !isPythonOnly ? [replacing(kind, operator, other, node)] : [];
  });
}

const BRANCHES = /^(if_statement|if_expression|elif_clause|ternary_expression|conditional_expression)$/;

export const conditionOf = (node: Node): Node | undefined =>
  node.type === 'conditional_expression' ? childrenOf(node)[1] : field(node, 'condition');

function conditions({ node, dialect }: Place): Fault[] {
  if (!BRANCHES.test(node.type)) return [];
  const whole = conditionOf(node);
  const condition = whole?.type === 'parenthesized_expression' ? childrenOf(whole)[0] : whole;
  if (!condition || condition.type.startsWith('let_')) return [];
  const { text } = condition;
  return [
    ...[false, true].map((value) =>
      replacing('branch', condition, dialect.forced(text, value), condition, String(value)),
    ),
    // A comparison is negated through its operator.
    ...(BINARY.test(condition.type) ? [] : [replacing('negation', condition, dialect.not(text))]),
  ];
}

const logicalOperatorOf = (node: Node | undefined): string | undefined =>
  node && BINARY.test(node.type) ? /^(&&|\|\||and|or)$/.exec(field(node, 'operator')?.text ?? '')?.[0] : undefined;

/** One side of an `and` or an `or` stops counting. */
function operands({ node, ancestors: [parent], dialect }: Place): Fault[] {
  const operator = logicalOperatorOf(parent);
  if (!operator || logicalOperatorOf(node) === operator) return [];
  const value = operator === '&&' || operator === 'and';
  return [replacing('operand', node, `(${dialect.forced(node.text, value)})`, node, String(value))];
}

/** A test that accepts any error would also pass on a crash. */
function errors({ node, dialect }: Place): Fault[] {
  const [error] = /^(throw|raise)_statement$/.test(node.type) ? childrenOf(node) : [];
  const isMade = error && /^(new_expression|object_creation_expression|call)$/.test(error.type);
  return isMade && dialect.otherError ? [replacing('error', error, dialect.otherError, error, 'any other error')] : [];
}

/** A loop ends after its first round, which tests with one item cannot notice. */
function loops({ node, dialect }: Place): Fault[] {
  const callee = node.type === 'call_expression' ? field(node, 'function') : undefined;
  const list = field(callee, 'property')?.text === 'forEach' ? field(callee, 'object') : undefined;
  if (list) return [replacing('loop', list, `[...${list.text}].slice(0, 1)`, list, 'its first item alone')];
  const body = /^(enhanced_)?for(_in)?_(statement|expression)$/.test(node.type) ? field(node, 'body') : undefined;
  const text = body?.type.endsWith('block') && dialect.once(body);
  return body && text ? [replacing('loop', body, text, node, 'a loop of one round')] : [];
}

const GIVES_VALUE = /^(arguments|argument_list|return_statement|ternary_expression|conditional_expression)$/;
const HOLDS_VALUE = /^((augmented_)?assignment(_expression)?|variable_declarator|pair|keyword_argument)$/;

/** Whether the node is a value that a function passes on, stores or returns. */
export function isValue({ node, ancestors }: Place): boolean {
  const [parent] = ancestors;
  if (!parent || !ancestors.some(isFunction) || isErrorMessage(ancestors)) return false;
  if (isFunction(node) || /^keyword_argument$|spread|splat/.test(node.type)) return false;
  if (GIVES_VALUE.test(parent.type)) return conditionOf(parent)?.id !== node.id;
  return HOLDS_VALUE.test(parent.type) && (field(parent, 'right') ?? field(parent, 'value'))?.id === node.id;
}

/** A value is lost. Constants and choices have mutants of their own. */
function values(place: Place): Fault[] {
  const { node, ancestors, dialect } = place;
  const [parent] = ancestors;
  const isConstant =
    /^(true|false|none|null|undefined)$/.test(node.type) || [isString, isNumber].some((is) => is(node));
  if (!parent || !dialect.lost || isConstant || GIVES_VALUE.test(node.type) || !isValue(place)) return [];
  const around = /^argument/.test(parent.type) ? (ancestors[1] ?? parent) : parent;
  const subject = around.text.includes('\n') ? node : around;
  const shown = replacing('value', node, dialect.lost.shown, subject);
  return [{ ...shown, text: dialect.lost.text(node.text) }];
}

const TRUTH: Record<string, string> = { true: 'false', false: 'true', True: 'False', False: 'True' };

function constants({ node, ancestors, dialect }: Place): Fault[] {
  const { text, type } = node;
  const subject = ancestors[0] && !ancestors[0].text.includes('\n') ? ancestors[0] : node;
  const as = (other: string): Fault[] => [replacing('constant', node, other, subject)];
  if (/^(true|false|boolean_literal)$/.test(type) && Object.hasOwn(TRUTH, text)) return as(TRUTH[text] as string);
  if (/^(null|undefined|none)$/.test(type) && ancestors[0]?.type === 'return_statement' && dialect.junk)
    return [{ ...replacing('constant', node, dialect.junk, subject), to: 'any other result' }];
  if (isNumber(node))
    return Number.isSafeInteger(Number(text)) && !/^0\d|[.e]/.test(text) ? as(`${Number(text) + 1}`) : [];
  if (type === 'regex' || (isString(node) && COMPILES_PATTERN.test(ancestors[1]?.text ?? ''))) return patterns(node);
  const [, prefix, quote] = /^([a-z]{0,2})(["'`])/i.exec(text) ?? [];
  if (!isString(node) || !quote || /char|rune/.test(type) || isErrorMessage(ancestors)) return [];
  // A struct's tag in Go is a declaration.
  if (ancestors[0]?.type === 'field_declaration') return [];
  return as(`${prefix}${quote}${stringValue(node) === '' ? 'x' : ''}${quote}`);
}

const COMPILES_PATTERN = /^(re\.compile|regexp\.(Must)?Compile|Pattern\.compile|Regex::new|new RegExp)\(/;
const PATTERN_EDITS = [
  /(?<=^\w*[/"'`])\^/,
  /(?<!\\)\$(?=[/"'`]\w*$)/,
  /(?<=[^\\[])[+*](?![^[]*\])/,
  /(?<=[\])\w])\?/,
  /(?<=^\/.*\/[a-z]*)[gi](?=[a-z]*$)/,
];

/** A regular expression without an anchor, its first repeat, its first optional mark, or its `g` or `i`. */
function patterns(regex: Node): Fault[] {
  const others = PATTERN_EDITS.map((edit) => regex.text.replace(edit, '')).filter((text) => text !== regex.text);
  return others.map((text) => replacing('pattern', regex, text));
}

const STATEMENTS = /^(throw|raise|break|continue|assignment|inc|dec|delete|defer)_statement$/;
const EFFECTS = /call|invocation|assignment|update|await|return_expression|try_expression/;

function statements({ node, ancestors, dialect }: Place): Fault[] {
  const [inner] = node.type === 'expression_statement' ? childrenOf(node) : [];
  const hasEffect = inner ? EFFECTS.test(inner.type) && !/^super\(/.test(inner.text) : STATEMENTS.test(node.type);
  // Outside a function a statement mostly defines a name, and in the head of a loop none can be left out.
  const isInBody =
    ancestors.some(isFunction) && /block$|^statement_list$|_statement$|case|else/.test(ancestors[0]?.type ?? '');
  const isHead = ancestors[0]?.type === 'for_statement' || field(ancestors[0], 'initializer')?.id === node.id;
  if (
    !hasEffect ||
    !isInBody ||
    isHead ||
    (inner?.type === 'assignment' && field(inner, 'left')?.type === 'identifier')
  )
    return [];
  return [replacing('statement', node, dialect.dropped(node.text), node, 'nothing')];
}

/** These give a value of the same type as they are called on, so the call can be left out. */
const REFINES =
  /^(trim\w*|[lr]?strip|to_?(Locale)?(lower|upper)_?case|lower|upper|normalize|replace\w*|filter|slice|substring|sort|toSorted|reverse|abs)$/i;

function refinements({ node }: Place): Fault[] {
  if (!/^(call|call_expression|method_invocation)$/.test(node.type)) return [];
  const member = field(node, 'function') ?? node;
  const object = field(member, 'object') ?? field(member, 'value');
  const name = ['property', 'attribute', 'field', 'name'].map((key) => field(member, key)).find(Boolean);
  if (!object || !name || !REFINES.test(name.text) || /^(Math|strings?|re|os)$/.test(object.text)) return [];
  if (node.parent?.type === 'expression_statement') return [];
  return [{ kind: 'statement', start: object.endIndex, end: node.endIndex, text: '', subject: name, to: 'not called' }];
}

export const isFunction = ({ type, isNamed }: Node): boolean =>
  isNamed &&
  /^((generator_)?function_(declaration|definition|expression|item)|method_(definition|declaration)|arrow_function|constructor_declaration)$/.test(
    type,
  );

/** A function with no name of its own has that of the variable which holds it. */
export const nameOf = (func: Node): Node | undefined => field(func, 'name') ?? field(func.parent, 'name');

/** Makes a function leave at once by `statement`. Undefined for one that does nothing anyway. */
export function emptied(func: Node, statement: string): Fault | undefined {
  const [body, name] = [field(func, 'body'), nameOf(func)];
  // What a constructor does is for the mutants of its statements, since some languages demand that it is done.
  if (!body || func.type === 'constructor_declaration' || name?.text === 'constructor') return undefined;
  const about = { kind: 'body' as const, subject: name ?? body, to: 'an empty body' };
  const { startIndex: start, endIndex: end, text } = body;
  if (!body.type.endsWith('block')) return { ...about, start, end, text: `{ ${statement} return (${text}); }` };
  const work = childrenOf(body)
    .flatMap((one) => (one.type === 'statement_list' ? childrenOf(one) : one))
    .filter((one) => !isIgnored(one) && !/^(pass|\.\.\.)$/.test(one.text));
  if (!work[0]) return undefined;
  if (func.type === 'function_definition') return { ...about, start: work[0].startIndex, end, text: statement };
  return { ...about, start: start + 1, end: start + 1, text: ` ${statement}` };
}

function bodies({ node, dialect }: Place): Fault[] {
  const fault = isFunction(node) ? emptied(node, dialect.leave(node)) : undefined;
  return fault ? [fault] : [];
}

const FINDERS = [operators, conditions, operands, errors, loops, values, constants, statements, refinements, bodies];

export const faultsAt = (place: Place): Fault[] => FINDERS.flatMap((find) => find(place));
