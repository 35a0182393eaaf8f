import { isString, stringValue } from '../literals.js';
import { childrenOf, field, findAll, type Node } from '../parse.js';
import { skipsItself, type FoundTest } from './found.js';

const DECLARES = /^([xf]?)(?:it|test|specify|(describe|context))$/;

/** RSpec's blocks and Minitest's methods. */
export function rubyTests(root: Node): FoundTest[] {
  return findAll(root, 'call', 'method').flatMap((node): FoundTest[] => {
    const name = field(node, node.type === 'call' ? 'method' : 'name');
    if (node.type === 'method') {
      const mark = skipsItself(field(node, 'body')) ? 'skip' : undefined;
      return name?.text.startsWith('test_')
        ? [{ title: name.text, start: name.endIndex, end: node.endIndex, mark }]
        : [];
    }
    const [declares, prefix, group] = DECLARES.exec(name?.text ?? '') ?? [];
    const [first, ...options] = childrenOf(field(node, 'arguments'));
    const block = field(node, 'block');
    if (!declares || !block) return [];
    const isOff =
      prefix === 'x' ||
      options.some(({ text }) => /^(:skip$|skip: (true|["']))/.test(text)) ||
      skipsItself(field(block, 'body'));
    const mark = isOff ? 'skip' : prefix === 'f' ? 'only' : undefined;
    const title = isString(first) ? stringValue(first) : '';
    return [{ title, start: block.startIndex, end: node.endIndex, mark, isGroup: group !== undefined }];
  });
}
