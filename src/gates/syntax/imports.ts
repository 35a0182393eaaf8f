import type { Grammar } from './languages.js';
import { isString, stringValue } from './literals.js';
import { childrenOf, field, findAll, type Node } from './parse.js';

const nameOf = (imported: Node | null): string => (field(imported, 'name') ?? imported)?.text ?? '';

/** `from a import b` may name the module `a.b` as well as a name in `a`, so both are given. */
function pythonImports(root: Node): string[] {
  return childrenOf(root).flatMap((statement) => {
    const names = statement.childrenForFieldName('name').map(nameOf);
    const from = field(statement, 'module_name')?.text;
    if (from) return [from, ...names.map((name) => `${from}.${name}`)];
    return statement.type === 'import_statement' ? names : [];
  });
}

function javaScriptImports(root: Node): string[] {
  return findAll(root, 'import_statement', 'export_statement', 'call_expression').flatMap((node) => {
    const isLoad = ['require', 'import'].includes(field(node, 'function')?.text ?? '');
    const source = isLoad ? childrenOf(field(node, 'arguments'))[0] : field(node, 'source');
    return isString(source) ? [stringValue(source)] : [];
  });
}

/** The modules that a file imports, as it names them. Only JavaScript and Python are read. */
export function importsIn(root: Node, grammar: Grammar): string[] {
  if (grammar === 'python') return pythonImports(root);
  return ['javascript', 'typescript', 'tsx'].includes(grammar) ? javaScriptImports(root) : [];
}
