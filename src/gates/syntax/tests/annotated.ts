// Languages in which a test is a function with an annotation or a telling name: Java, Kotlin, C#, Rust, Go and PHP.
import { isString, stringValue } from '../literals.js';
import { childrenOf, field, findAll, isComment, type Node } from '../parse.js';
import { skipsItself, type FoundTest } from './found.js';

const FUNCTIONS = ['method_declaration', 'function_declaration', 'function_item'];
const GROUPS = ['class_declaration', 'mod_item'];
const ANNOTATIONS = ['annotation', 'marker_annotation', 'attribute'];

const IS_TEST = /^(Test|TestMethod|TestFactory|TestTemplate|Fact|test|wasm_bindgen_test|quickcheck)$/;
const IS_TABLE = /^(ParameterizedTest|RepeatedTest|Theory|TestCase|TestCaseSource|DataTestMethod|rstest|test_case)$/;
const IS_OFF = /^(Disabled|Ignore|Explicit|ignore)$/;

/** Rust's attributes stand before the item, and the others' inside it. */
function annotationsOf(node: Node): Node[] {
  const holders = childrenOf(node).filter(({ type }) => type === 'modifiers' || type === 'attribute_list');
  let before = node.previousNamedSibling;
  for (; before && (before.type === 'attribute_item' || isComment(before)); before = before.previousNamedSibling)
    holders.unshift(before);
  return holders.flatMap((holder) => findAll(holder, ...ANNOTATIONS));
}

/** Without its package and its arguments. */
const nameOf = ({ text }: Node): string => /^@?(?:\w+(?:\.|::|\\))*(\w+)/.exec(text)?.[1] ?? '';

function stringIn(annotation: Node | undefined, key?: string): string | undefined {
  const strings = annotation ? findAll(annotation, 'string_literal') : [];
  const found = strings.find((one) => !key || one.previousNamedSibling?.text === key);
  return isString(found) ? stringValue(found) : undefined;
}

function displayNameOf(annotations: Node[]): string | undefined {
  const named = (name: string): Node | undefined => annotations.find((one) => nameOf(one) === name);
  const table = named('ParameterizedTest');
  // JUnit lists each row under a pattern, which Gradle's report shows without the method's name.
  if (table) return (stringIn(table, 'name') ?? '[{index}] {arguments}').replace(/\{\w+\}/g, '%s');
  return stringIn(named('DisplayName')) ?? stringIn(named('Fact'), 'DisplayName');
}

function hasTestName(node: Node, name: string, grammar: string): boolean {
  if (grammar === 'go')
    return node.type === 'function_declaration' ? /^(Test(?!Main$)|Example|Fuzz)/.test(name) : /^Test/.test(name);
  if (grammar === 'php') return /^test/.test(name) || /@test\b/.test(node.previousNamedSibling?.text ?? '');
  // JUnit 3 has no annotations.
  return /^test/.test(name) && /TestCase$/.test(field(node.parent?.parent, 'superclass')?.text ?? '');
}

export function annotatedTests(root: Node, grammar: string): FoundTest[] {
  return findAll(root, ...FUNCTIONS, ...GROUPS).flatMap((node): FoundTest[] => {
    const title = field(node, 'name')?.text.replaceAll('`', '') ?? '';
    const annotations = annotationsOf(node);
    const has = (pattern: RegExp): boolean => annotations.some((one) => pattern.test(nameOf(one)));
    const isGroup = GROUPS.includes(node.type);
    if (!isGroup && !has(IS_TEST) && !has(IS_TABLE) && !hasTestName(node, title, grammar)) return [];

    const wrapper = childrenOf(node).find(({ type }) => type === 'function_body');
    const body = field(node, 'body') ?? childrenOf(wrapper)[0] ?? node;
    const isOff =
      has(IS_OFF) ||
      annotations.some(({ text }) => /\b(Skip\s*=\s*"|enabled\s*=\s*false)/.test(text)) ||
      (!isGroup && skipsItself(body));
    return [
      {
        title,
        displayName: displayNameOf(annotations),
        start: body.startIndex,
        end: node.endIndex,
        tableStart: has(IS_TABLE) ? annotations[0]?.startIndex : undefined,
        mark: isOff ? 'skip' : undefined,
        isGroup,
      },
    ];
  });
}
