// Code that no test should have to notice. A mutant of it would only be noise for whoever has to answer for it.
import { isString } from '../syntax/literals.js';
import { childrenOf, field, isComment, type Node } from '../syntax/parse.js';

const DECLARATIONS = new Set([
  ...['import_statement', 'import_from_statement', 'future_import_statement', 'import_declaration', 'use_declaration'],
  ...['package_declaration', 'package_clause', 'decorator', 'annotation', 'attribute_item', 'inner_attribute_item'],
  ...['type', 'type_annotation', 'type_arguments', 'type_parameters', 'literal_type', 'array_type'],
  ...['type_alias_declaration', 'method_signature', 'ambient_declaration', 'type_declaration', 'type_item'],
  ...['assert_statement', 'macro_definition', 'jsx_attribute'],
]);
const CALLS = new Set(['call_expression', 'call', 'method_invocation', 'macro_invocation']);
const LOGS =
  /^(?:(?:this|self|\w)\.)?(?:console|_*log|_*logger|logging|slog|tracing|warnings|System\.err)(?:\.|::)|^(?:debug|trace|info|warn|error|eprintln|dbg|debug_assert\w*)!|^(?:debug|require|import|deprecate)\(/i;
/** Names of things that say something about the code and do nothing. */
const METADATA = /^(__\w+__|serialVersionUID|_*log(ger)?)$/i;
const ONLY_FOR_TOOLS = /^((typing\.|t\.)?TYPE_CHECKING|__name__ == .__main__.)$/;

function isRustTest(node: Node): boolean {
  let before = node.previousNamedSibling;
  for (; before && (before.type === 'attribute_item' || isComment(before)); before = before.previousNamedSibling)
    if (/^#\[(cfg\(test\)|(\w+::)*test\b)/.test(before.text)) return true;
  return false;
}

/** Whether the node and all that is inside it is left alone. */
export function isIgnored(node: Node): boolean {
  const { type } = node;
  if (DECLARATIONS.has(type)) return true;
  if (CALLS.has(type)) return LOGS.test(node.text);
  // One run of the tests has one version of Python, so it cannot show that such a test is right.
  if (type === 'comparison_operator') return node.text.startsWith('sys.version_info');
  if (type === 'export_statement') return field(node, 'source') !== undefined;
  if (type === 'mod_item' || type === 'function_item') return isRustTest(node);
  if (type === 'if_statement') return ONLY_FOR_TOOLS.test(field(node, 'condition')?.text ?? '') || onlyLogs(node);
  if (type === 'assignment' || type === 'variable_declarator')
    return METADATA.test((field(node, 'left') ?? field(node, 'name'))?.text ?? '');
  if (type !== 'expression_statement') return false;
  // A string that stands alone is a directive, such as 'use strict', or a docstring.
  const [inner] = childrenOf(node);
  return inner !== undefined && (isString(inner) || isIgnored(inner));
}

function onlyLogs(branch: Node): boolean {
  const statementsOf = (node: Node): Node[] =>
    /block$|^statement_list$/.test(node.type) ? childrenOf(node).flatMap(statementsOf) : [node];
  const body = field(branch, 'consequence');
  return body !== undefined && !field(branch, 'alternative') && statementsOf(body).every(isIgnored);
}

const FAILS =
  /^(new \w*(Error|Exception)\b|\w*(Error|Exception|Warning)\(|errors\.New|fmt\.Errorf|panic\b|Err\(|[^]*\.expect\("[^"]*"\)$)/;

/** The wording of an error is for people. That it is raised at all is another mutant's matter. */
export const isErrorMessage = (ancestors: Node[]): boolean =>
  ancestors.some(
    (node) =>
      /^(throw|raise)_statement$/.test(node.type) ||
      ((CALLS.has(node.type) || /^(new|object_creation)_expression$/.test(node.type)) && FAILS.test(node.text)),
  );
