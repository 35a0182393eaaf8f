// Source with the names of the real thing and none of its behaviour. A test that passes on it checks nothing.
import { posix } from 'node:path';
import type { Declaration, TestFile } from './declarations.js';
import { languageOf, scan, wordsOf } from './scan.js';

/** What every stand-in returns. A sound test may pass on one of the two, but not on both. */
export type Filling = 'nothing' | 'junk';

const captures = (code: string, pattern: RegExp): string[] => [...code.matchAll(pattern)].map((match) => match[1]!);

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

/** The files among `paths` that a JavaScript or Python file imports at its top. */
export function importsOf(path: string, text: string, paths: string[]): string[] {
  if (languageOf(path) === 'python') {
    const { code } = scan(path, text);
    const fromImports = [...code.matchAll(/^from +(\w[\w.]*) +import +(\([^)]*\)|.*)/gm)];
    const modules = [
      ...captures(code, /^import +([\w.]+)/gm),
      ...fromImports.flatMap(([, from, names]) => [from!, ...wordsOf(names!).map((name) => `${from}.${name}`)]),
    ];
    const ends = modules
      .map((name) => name.replaceAll('.', '/'))
      .flatMap((stem) => [`${stem}.py`, `${stem}/__init__.py`]);
    // `import json` does not mean `shop/json.py` or `examples/json.py`.
    const isRoot = (folder: string): boolean =>
      (/(^|\/)(src|lib|python)$/.test(folder) ||
        folder === posix.dirname(posix.dirname(path)) ||
        folder === posix.dirname(path)) &&
      !paths.includes(`${folder}/__init__.py`);
    const isImportedAs = (file: string, end: string): boolean =>
      file === end || (file.endsWith(`/${end}`) && isRoot(file.slice(0, -end.length - 1)));
    return paths.filter((file) => ends.some((end) => isImportedAs(file, end)));
  }
  const stem = (file: string): string => file.replace(/(\/index)?\.[cm]?[jt]sx?$|\/$/, '');
  const wanted = captures(text, /\b(?:from|import|require)\s*\(?\s*['"](\.[^'"]*)['"]/g).map((name) =>
    stem(posix.join(posix.dirname(path), name)),
  );
  return paths.filter((file) => languageOf(file) === 'javascript' && wanted.includes(stem(file)));
}

/** Such a test is sound, and passes on any stand-in. */
export const expectsNoError = (text: string): boolean => /doesNot(Throw|Reject)|not\.toThrow|does_not_raise/.test(text);

const OWN_IMPORT = /\{[^{}]*\}\s*(?:from\s*|=\s*require\()['"][.@#~]|^from +\S+ +import +(?:\([^)]*\)|.*)/gm;
const INERT =
  /^(assert\w*|expect|ok|equal|(strict|deep|not)\w*Equal|to(Be|Equal|StrictEqual)\w*|not|self|t|true|false|null|undefined|True|False|None|pass|async|function|return|is)$/;

/** Whether a test's body holds nothing but assertions on constants, if even those. */
export function isInert({ text }: TestFile, { body }: Declaration): boolean {
  // The project may have an `ok` or an `assertValid` of its own.
  const imported = (text.match(OWN_IMPORT) ?? []).flatMap(wordsOf);
  return wordsOf(body).every((word) => INERT.test(word) && !imported.includes(word));
}
