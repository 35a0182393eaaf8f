import type { Declaration, TestFile } from './declarations.js';
import { wordsOf } from './words.js';

const OWN_IMPORT = /\{[^{}]*\}\s*(?:from\s*|=\s*require\()['"][.@#~]|^from +\S+ +import +(?:\([^)]*\)|.*)/gm;
const INERT =
  /^(assert\w*|expect|ok|equal|(strict|deep|not)\w*Equal|to(Be|Equal|StrictEqual)\w*|not|self|t|true|false|null|undefined|True|False|None|pass|async|function|return|is)$/;

/** Whether a test's body holds nothing but assertions on constants, if even those. */
export function isInert({ text }: TestFile, { body }: Declaration): boolean {
  // The project may have an `ok` or an `assertValid` of its own.
  const imported = (text.match(OWN_IMPORT) ?? []).flatMap(wordsOf);
  return wordsOf(body).every((word) => INERT.test(word) && !imported.includes(word));
}
