import { childrenOf, type Node } from '../parse.js';

export type Mark = 'skip' | 'todo' | 'only';

/** A test, or a group of tests, as one language's reader finds it. */
export interface FoundTest {
  /** Empty when the title is computed. A part that is computed stands as `%s`, or as the source has it. */
  title: string;
  /** Another name under which a report may list it. */
  displayName?: string;
  /** Where its body lies in the file. */
  start: number;
  end: number;
  /** Where its values begin, if a table of them stands before the body. */
  tableStart?: number;
  mark?: Mark;
  isGroup?: boolean;
}

const SKIP_CALL =
  /^(return\s+)?(\$?\w+(\.|->)(skip|todo|Skip\w*|skipTest|xfail|markTestSkipped|Ignore)\s*\(|(skip|pending)\b(?!\s*[=.]))/;

/** Whether the first statement of a body skips the test, whatever the circumstances. */
export function skipsItself(body: Node | undefined): boolean {
  const [first, second] = childrenOf(body);
  if (first?.type === 'statement_list' || first?.type === 'body_statement') return skipsItself(first);
  const isDocstring = childrenOf(first)[0]?.type === 'string';
  const statement = isDocstring ? second : first;
  return statement !== undefined && !statement.type.endsWith('_modifier') && SKIP_CALL.test(statement.text);
}
