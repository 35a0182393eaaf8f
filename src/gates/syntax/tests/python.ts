import { childrenOf, field, findAll, type Node } from '../parse.js';
import { skipsItself, type FoundTest } from './found.js';

/** Whether a decorator, or an entry of `pytestmark`, switches a test off whatever the circumstances. */
function switchesOff(mark: Node | undefined): boolean {
  if (mark?.type === 'list' || mark?.type === 'tuple') return childrenOf(mark).some(switchesOff);
  const name = (field(mark, 'function') ?? mark)?.text.split('.').at(-1) ?? '';
  const [first] = childrenOf(field(mark, 'arguments'));
  if (/^skip_?if$/i.test(name)) return first?.type === 'true';
  if (name === 'skipUnless') return first?.type === 'false';
  if (name === 'xfail') return !first || first.type === 'keyword_argument' || first.type === 'true';
  return name === 'skip' || name === 'expectedFailure';
}

/** For a module or the body of a class. */
const isSwitchedOff = (scope: Node | undefined): boolean =>
  childrenOf(scope)
    .flatMap((statement) => (statement.type === 'expression_statement' ? childrenOf(statement) : []))
    .some(
      (one) =>
        (field(one, 'left')?.text === 'pytestmark' && switchesOff(field(one, 'right'))) ||
        (field(one, 'left')?.text === '__test__' && field(one, 'right')?.type === 'false') ||
        field(one, 'function')?.text === 'pytest.skip',
    );

export function pythonTests(root: Node): FoundTest[] {
  const isModuleOff = isSwitchedOff(root);
  return findAll(root, 'function_definition', 'class_definition').flatMap((node): FoundTest[] => {
    const [name, body, isGroup] = [field(node, 'name'), field(node, 'body'), node.type === 'class_definition'];
    const decorators = node.parent?.type === 'decorated_definition' ? childrenOf(node.parent).slice(0, -1) : [];
    const isFixture = decorators.some(({ text }) => /^@[\w.]*\bfixture\b/.test(text));
    if (!name || (!isGroup && (!name.text.startsWith('test') || isFixture))) return [];
    const isOff =
      isModuleOff ||
      decorators.some((decorator) => switchesOff(childrenOf(decorator)[0])) ||
      (isGroup ? isSwitchedOff(body) : skipsItself(body));
    const tableStart = decorators.find(({ text }) => /^@[\w.]*paramete?ri[sz]e/.test(text))?.startIndex;
    const mark = isOff ? 'skip' : undefined;
    return [{ title: name.text, start: name.endIndex, end: node.endIndex, tableStart, mark, isGroup }];
  });
}
