// A canary is a test that must fail. If a run with it passes, the results of the tests around it mean nothing.
import { isJavaScript, isPython } from '../syntax/languages.js';
import type { TestFile } from './declarations.js';

export const CANARY = 'storyrun_canary';

/** Text that no language loads. */
export const UNLOADABLE = ')]} storyrun checks that this file is run {[(\n';

const WRONG_ARGUMENTS: Record<string, string> = {
  ok: 'false',
  match: "'a', /b/",
  throws: '() => {}',
  ...Object.fromEntries(['equal', 'strictEqual', 'deepEqual', 'deepStrictEqual'].map((method) => [method, "'a', 'b'"])),
};

function inJavaScript({ text, code }: TestFile): string | undefined {
  const declare = /(?<![\w$.])(test|it)\s*\(\s*"/.exec(code)?.[1];
  const fromKnownRunner = /['"](node:test|vitest|@jest\/globals)['"]/.test(text);
  // A runner of the project's own may have finished before the end of the file.
  const isOwn = new RegExp(`\\b(function|const|let|var|import)\\b[^;=(]*\\b${declare}\\b(?!\\s*\\(\\s*")`).test(code);
  if (!declare || (isOwn && !fromKnownRunner)) return undefined;
  const uses = (call: string): boolean => code.includes(`${call}(`);
  const checks = [
    ...Object.entries(WRONG_ARGUMENTS).flatMap(([method, wrong]) =>
      uses(`assert.${method}`) ? [`assert.${method}(${wrong})`] : [],
    ),
    ...['toBe', 'toEqual', 'toStrictEqual', 'toContain'].flatMap((matcher) =>
      uses('expect') && uses(`.${matcher}`) ? [`expect('a').${matcher}('b')`] : [],
    ),
  ];
  // It fails only if every assertion does, so that one exit code answers for all.
  const tries = checks.map((check) => `  try { ${check}; return; } catch {}\n`).join('');
  return `;${declare}('${CANARY}', () => {\n${tries}  throw new Error('This test must fail.');\n});\n`;
}

function inPython({ text }: TestFile): string | undefined {
  if (text.includes('__main__')) return undefined;
  if (/^def test/m.test(text)) return `def test_${CANARY}():\n    assert 'a' == 'b'\n`;
  const parent = /^class \w+\(((?:unittest\.)?TestCase)\)/m.exec(text)?.[1];
  return parent && `class TestZCanary(${parent}):\n    def test_${CANARY}(self):\n        self.assertEqual('a', 'b')\n`;
}

/** Returns the file's text with a canary at its end, or undefined if its style of test is not known. */
export function withCanary(file: TestFile): string | undefined {
  const canary = isJavaScript(file.path) ? inJavaScript(file) : isPython(file.path) ? inPython(file) : undefined;
  return canary && `${file.text}\n${canary}`;
}

export const EXITS = /\b(process\.(exit|reallyExit|exitCode)|os\._exit|sys\.exit|pytest\.exit)\b/;
