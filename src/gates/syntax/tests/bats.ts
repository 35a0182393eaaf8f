import { isString, stringValue } from '../literals.js';
import { childrenOf, field, type Node } from '../parse.js';
import type { FoundTest } from './found.js';

/** To the shell's grammar, `@test "title" {` is one command and the closing brace is another. */
export function batsTests(root: Node): FoundTest[] {
  const commands = childrenOf(root);
  return commands.flatMap((command, at): FoundTest[] => {
    const title = field(command, 'argument');
    if (field(command, 'name')?.text !== '@test' || !isString(title)) return [];
    const end = commands.slice(at).find(({ text }) => text.endsWith('}') && /(^|[\s;])\}$/.test(text)) ?? root;
    const mark = field(commands[at + 1], 'name')?.text === 'skip' ? 'skip' : undefined;
    return [{ title: stringValue(title), start: title.endIndex, end: end.endIndex, mark }];
  });
}
