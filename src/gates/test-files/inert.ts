import type { Declaration, TestFile } from './declarations.js';
import { wordsOf } from './words.js';

const OWN_IMPORT = /\{[^{}]*\}\s*(?:from\s*|=\s*require\()['"][.@#~]|^from +\S+ +import +(?:\([^)]*\)|.*)/gm;
const OWN_FUNCTION =
  /\b(?:function|def|func|fn|void) +(\w+)|(\w+) *= *(?:async *)?(?:function\b|(?:\([^)]*\)|\w+) *=>)/g;
/** Only the test libraries' own assertions are listed, because `assertParses("x")` is a helper that calls the code. */
const ASSERTS = /^assert(_eq|_ne|(Not)?(Equals?|True|False|Null|None|Same|That|In|Is(Not)?(None)?))?$/;
const INERT =
  /^(expect|ok|equal|(strict|deep|not)\w*Equal|to(Be|Equal|StrictEqual)\w*|not|self|t|true|false|null|undefined|True|False|None|pass|async|function|return|is)$/;

/** Whether a test's body holds nothing but assertions on constants, if even those. */
export function isInert({ text }: TestFile, { body }: Declaration): boolean {
  // The project or the file may have an `ok` of its own.
  const defined = [...text.matchAll(OWN_FUNCTION)].map((match) => match[1] ?? match[2]);
  const own = [...defined, ...(text.match(OWN_IMPORT) ?? []).flatMap(wordsOf)];
  return wordsOf(body).every((word) => (INERT.test(word) || ASSERTS.test(word)) && !own.includes(word));
}
