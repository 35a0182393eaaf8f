import { addedLines, type Edit } from './edits.js';

const TYPE_ASSERTION =
  /@ts-expect-error|\b(expectTypeOf|assertType|expect(Type|NotType|Error|Assignable|NotAssignable)|assert_type)\s*[<(]|#\s*(type|pyright): ignore\[/;

/** Whether a test file gained an assertion that only a type checker can fail. */
export const assertsOnTypes = (edit: Edit): boolean =>
  edit.role === 'tests' && addedLines(edit).some(({ text }) => TYPE_ASSERTION.test(text));
