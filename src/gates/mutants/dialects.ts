// How each language writes the faults that mutants are made of. Typed languages keep the code that a fault passes
// over, since a variable or an import that is no longer used would stop the build.
import type { Grammar } from '../syntax/languages.js';
import { childrenOf, field, type Node } from '../syntax/parse.js';

export interface Dialect {
  not(condition: string): string;
  /** A condition that has `value` whatever it says. */
  forced(condition: string, value: boolean): string;
  /** What stands in the place of a statement that is not to run. */
  dropped(statement: string): string;
  /** A statement that leaves the function at once, with an empty result. */
  leave(func: Node): string;
  /** The same with a result that is not empty, where the language allows any. */
  leaveWithJunk?: string;
  /** A value that no code means to give. */
  junk?: string;
  /** A loop's body that ends the loop after its first round. */
  once(body: Node): string;
  /** An error that no test means to expect, where errors are thrown. */
  otherError?: string;
  /** What stands in the place of a value that is lost, where any value may be missing. */
  lost?: { shown: string; text(value: string): string };
  newCases?: NewCases;
}

/** The expressions of a fault that shows only where the old and the new code differ. */
interface NewCases {
  nothing: string;
  crash: string;
  choose(condition: string, then: string, otherwise: string): string;
  /** `now`, or `wrong` if `old` has another value. */
  ifDifferent(old: string, now: string, wrong: string): string;
}

const JUNK = "'storyrun stand-in'";
const keeping = (condition: string, value: boolean): string => `(${condition}) ${value ? '|| true' : '&& false'}`;
const not = (condition: string): string => `!(${condition})`;

const endingWith =
  (statement: string) =>
  ({ text }: Node): string =>
    `${text.slice(0, -1)}; ${statement} }`;

const choose = (condition: string, then: string, otherwise: string): string =>
  `((${condition}) ? ${then} : (${otherwise}))`;

const javascript: Dialect = {
  newCases: {
    nothing: 'undefined',
    crash: 'null.crash',
    choose,
    ifDifferent: (old, now, wrong) =>
      `((was, now) => (JSON.stringify(was) === JSON.stringify(now) ? now : ${wrong}))(${old}, ${now})`,
  },
  once: endingWith('break;'),
  otherError: 'new EvalError()',
  lost: { shown: 'undefined', text: () => 'undefined' },
  not,
  forced: (_condition, value) => String(value),
  dropped: () => ';',
  leave: () => 'return;',
  leaveWithJunk: `return ${JUNK};`,
  junk: JUNK,
};

// The compiler must not see which way these go, or it would narrow types otherwise, or find unreachable code.
const typescript: Dialect = {
  newCases: {
    nothing: '(undefined as never)',
    crash: '(null as never as { crash: never }).crash',
    choose,
    ifDifferent: (old, now, wrong) =>
      `(<T,>(was: unknown, now: T): T => (JSON.stringify(was) === JSON.stringify(now) ? now : ${wrong}))(${old}, ${now})`,
  },
  once: endingWith('if (1 as number) break;'),
  otherError: 'new EvalError()',
  lost: { shown: 'undefined', text: (value) => `((1 as number) ? (undefined as never) : (${value}))` },
  not,
  forced: (condition, value) => (value ? `(${condition}) || (1 as number)` : `(${condition}) && (0 as number)`),
  dropped: (statement) => `if (0 as number) { ${statement} }`,
  leave: () => 'if (1 as number) return undefined as never;',
  leaveWithJunk: `if (1 as number) return ${JUNK} as never;`,
  junk: `${JUNK} as never`,
};

const python: Dialect = {
  newCases: {
    nothing: 'None',
    crash: 'None.crash',
    choose: (condition, then, otherwise) => `(${then} if (${condition}) else (${otherwise}))`,
    ifDifferent: (old, now, wrong) =>
      `(lambda was, now: now if repr(was) == repr(now) else ${wrong})((${old}), (${now}))`,
  },
  once: ({ text, startPosition }) => `${text}\n${' '.repeat(startPosition.column)}break`,
  otherError: 'BufferError()',
  lost: { shown: 'None', text: () => 'None' },
  not: (condition) => `not (${condition})`,
  forced: (_condition, value) => (value ? 'True' : 'False'),
  dropped: () => 'pass',
  leave: () => 'return None',
  leaveWithJunk: `return ${JUNK}`,
  junk: JUNK,
};

function goResultsOf(func: Node): string[] {
  const result = field(func, 'result');
  if (result?.type !== 'parameter_list') return result ? [result.text] : [];
  // In `(a, b int)` one declaration is two results.
  return childrenOf(result).flatMap((one) =>
    Array.from({ length: one.childrenForFieldName('name').length || 1 }, () => field(one, 'type')?.text ?? ''),
  );
}

const go: Dialect = {
  once: ({ text }) => `${text.slice(0, -1)}\nif true { break }\n}`,
  not,
  forced: keeping,
  dropped: (statement) => `if false { ${statement} }`,
  leave: (func) =>
    `if true { return ${goResultsOf(func)
      .map((type) => `*new(${type})`)
      .join(', ')} };`,
};

const rust: Dialect = {
  once: endingWith('if true { break; }'),
  not,
  forced: keeping,
  dropped: (statement) => `if false { ${statement} }`,
  leave(func) {
    const isResult = /^[\w:]*Result\b/.test(field(func, 'return_type')?.text ?? '');
    return `if true { return ${isResult ? 'Ok(Default::default())' : 'Default::default()'}; }`;
  },
};

const JAVA_EMPTY: Record<string, string> = {
  void_type: '',
  boolean_type: 'false',
  integral_type: '0',
  floating_point_type: '0',
};

const java: Dialect = {
  once: endingWith('if (true) break;'),
  otherError: 'new RuntimeException()',
  not,
  forced: keeping,
  dropped: (statement) => `{ if (false) { ${statement} } }`,
  leave: (func) => `if (true) return ${JAVA_EMPTY[field(func, 'type')?.type ?? ''] ?? 'null'};`,
};

export const DIALECTS: Partial<Record<Grammar, Dialect>> = {
  javascript,
  typescript,
  tsx: typescript,
  python,
  go,
  rust,
  java,
};
