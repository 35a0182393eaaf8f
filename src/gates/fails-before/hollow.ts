// Makes stand-in modules, with the names of the real code and none of its behaviour. A test that passes on one checks
// nothing.
import { captures } from '../test-files/imports.js';
import { languageOf, scan, wordsOf } from '../test-files/scan.js';

/** What every stand-in returns. A sound test may pass on one of the two, but not on both. */
export type Filling = 'nothing' | 'junk';

function exportsOf(path: string, text: string): string[] {
  const { code } = scan(path, text);
  if (languageOf(path) === 'python') {
    return [
      ...captures(code, /^(?:(?:async +)?def +|class +|(?=\w+ *(?::.*)?=))(\w+)/gm),
      ...captures(code, /^from +\S+ +import +(\([^)]*\)|.*)/gm).flatMap(wordsOf),
    ].filter((name) => name !== 'as' && !name.startsWith('__'));
  }
  const listed = (list: string, pick: number): string[] =>
    list.split(',').flatMap((item) => wordsOf(item).at(pick) ?? []);
  return [
    ...captures(
      code,
      /\bexport\s+(?:async\s+|abstract\s+)?(?:function[\s*]+|(?:class|const|let|var|enum)\s+)([\w$]+)/g,
    ),
    ...captures(code, /\bexport\s+(default)\b/g),
    ...captures(code, /\bexport\s*\{([^}]*)\}/g).flatMap((list) => listed(list, -1)),
    ...captures(code, /\bexports\.([\w$]+)\s*=/g),
    ...captures(code, /\bmodule\.exports\s*=\s*\{([^}]*)\}/g).flatMap((list) => listed(list, 0)),
  ];
}

/** `kept`, with a stand-in for each name that only `model` exports. Undefined where the language is not known. */
export function hollow(path: string, model: string, kept: string, filling: Filling): string | undefined {
  const language = languageOf(path);
  if (language !== 'javascript' && language !== 'python') return undefined;
  const had = exportsOf(path, kept);
  const names = [...new Set(exportsOf(path, model))].filter((name) => !had.includes(name));
  const value = filling === 'junk' ? "'storyrun stand-in'" : language === 'python' ? 'None' : 'undefined';
  const standIn = `function () { return ${value}; }`;
  if (language === 'python')
    return [kept, ...names.map((name) => `def ${name}(*_, **__): return ${value}`), ''].join('\n');
  if (/^\s*(export|import)\b/m.test(scan(path, model).code)) {
    const lines = names.map(
      (name, index) => `const standIn${index} = ${standIn}; export { standIn${index} as ${name} };`,
    );
    return [kept, ...lines, ''].join('\n');
  }
  const whole = kept === '' && model.includes('module.exports') ? [`module.exports = ${standIn};`] : [];
  return [kept, ...whole, ...names.map((name) => `module.exports.${name} = ${standIn};`), ''].join('\n');
}

/** Such a test is sound, and passes on any stand-in. */
export const expectsNoError = (text: string): boolean => /doesNot(Throw|Reject)|not\.toThrow|does_not_raise/.test(text);
