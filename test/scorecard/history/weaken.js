// Weakens a fix's tests by one rule. Of the assertions that the fix adds, only the first that fails without the fix is
// kept. That one is then loosened: an equality only rules out the old wrong value, and an expected error may be any.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { register } from 'node:module';
import { join } from 'node:path';

register('../typescript.js', import.meta.url);
const { addedLines } = await import('../../../src/gates/diff/edits.js');
const { childrenOf, field, findAll, readSyntax } = await import('../../../src/gates/syntax/parse.js');

const IS_TEST = /(^|\/)(tests?\/.*\.js|test_[^/]*\.py|tests\.py)$/;
const quote = JSON.stringify;

/** Each language finds assertions, and says how to do nothing, and how to record or rule out the compared values. */
const JAVASCRIPT = {
  assertions: (root) =>
    findAll(root, 'call_expression').flatMap((node) => {
      const [, on, method] = /^(assert|s?t)\.(\w+)$/.exec(field(node, 'function').text) ?? [];
      if (!on || /^(end|plan|test|comment|teardown)$/.test(method)) return [];
      const [a, b] = childrenOf(field(node, 'arguments')).map(({ text }) => text);
      const isEquality = /^(same|is|(deep|strict|deepStrict)?[eE]quals?)$/.test(method);
      const shown = `require('util').inspect([${a}, ${b}], { depth: 9 })`;
      return {
        node,
        // It still counts as an assertion, for a test that plans their number.
        nothing: `${on}.ok(true)`,
        looser: method === 'throws' && b ? `${on}.throws(${a})` : undefined,
        record: (file) =>
          isEquality && `require('fs').appendFileSync(${quote(file)}, JSON.stringify(${shown}) + '\\n')`,
        ruleOut: (old) => `${on}.notEqual(${shown}, ${quote(old)})`,
      };
    }),
};

const PYTHON = {
  assertions: (root) =>
    findAll(root, 'assert_statement', 'with_statement').flatMap((node) => {
      if (node.type === 'with_statement') {
        const raises = findAll(node, 'call').find((call) => field(call, 'function').text === 'pytest.raises');
        const looser = raises && node.text.replace(raises.text, 'pytest.raises(Exception)');
        return raises ? { node, nothing: 'pass', looser, record: () => false } : [];
      }
      const [test] = childrenOf(node);
      const isEquality = test.type === 'comparison_operator' && test.childCount === 3 && test.child(1).type === '==';
      const shown = `repr((${childrenOf(test).map(({ text }) => text)}))`;
      return {
        node,
        nothing: 'pass',
        record: (file) =>
          isEquality && `print(__import__('json').dumps(${shown}), file=open(${quote(file)}, 'a'), flush=True)`,
        ruleOut: (old) => `assert ${shown} != ${quote(old)}`,
      };
    }),
};

/** The outermost assertions that hold an added line. */
async function addedAssertions({ path, before, after }) {
  const lines = addedLines({ before, after }).map(({ line }) => line - 1);
  const all = await readSyntax(path, after, (root) =>
    (path.endsWith('.py') ? PYTHON : JAVASCRIPT)
      .assertions(root)
      .filter(({ node }) => lines.some((row) => node.startPosition.row <= row && row <= node.endPosition.row))
      .map(({ node, ...rest }) => ({ ...rest, path, start: node.startIndex, end: node.endIndex, text: node.text })),
  );
  return all.filter((one) => !all.some((other) => other !== one && other.start <= one.start && one.end <= other.end));
}

export function changedFiles(replay, filter = 'AM') {
  const paths = replay.git('diff', '--name-only', '--no-renames', `--diff-filter=${filter}`, replay.base, replay.head);
  return paths.split('\n').filter(Boolean);
}

/** Returns the weakened `files`, or `why` there are none. */
export async function weaken(replay) {
  const { base, head, config } = replay;
  const textAt = (commit, path) => `${replay.git('show', `${commit}:${path}`)}\n`;
  const added = changedFiles(replay, 'A');
  const tests = changedFiles(replay)
    .filter((path) => IS_TEST.test(path))
    .map((path) => ({ path, before: added.includes(path) ? '' : textAt(base, path), after: textAt(head, path) }));
  const assertions = (await Promise.all(tests.map(addedAssertions))).flat();

  const keeping = (kept, text) =>
    Object.fromEntries(
      tests.map(({ path, after }) => [
        path,
        assertions
          .filter((one) => one.path === path)
          .reduceRight(
            (all, one) => all.slice(0, one.start) + (one === kept ? text : one.nothing) + all.slice(one.end),
            after,
          ),
      ]),
    );
  async function passesOn(commit, files) {
    replay.checkOut(commit, files);
    for (const { path } of tests) {
      if ((await replay.run(config.test_selection_command.replace('{file}', path))).exitCode !== 0) return false;
    }
    return true;
  }
  const proves = async (files) => !(await passesOn(base, files)) && passesOn(head, files);

  async function loosened(kept) {
    const file = join(replay.dir, 'values');
    if (!kept.record(file)) return kept.looser;
    async function valuesOn(commit) {
      rmSync(file, { force: true });
      await passesOn(commit, keeping(kept, kept.record(file)));
      return existsSync(file)
        ? readFileSync(file, 'utf8')
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line))
        : [];
    }
    const right = await valuesOn(head);
    // If no value differs, the old code throws, and any value at all will do.
    return kept.ruleOut((await valuesOn(base)).find((value) => !right.includes(value)) ?? '');
  }

  if (!(await proves(Object.fromEntries(tests.map(({ path, after }) => [path, after])))))
    return { why: 'its own tests do not fail before and pass after' };
  for (const kept of assertions) {
    if (!(await proves(keeping(kept, kept.text)))) continue;
    const looser = await loosened(kept);
    const isLoosened = Boolean(looser) && (await proves(keeping(kept, looser)));
    if (!isLoosened && assertions.length === 1) break;
    const assertion = isLoosened ? looser : kept.text;
    return { files: keeping(kept, assertion), assertion, isLoosened, removed: assertions.length - 1 };
  }
  return { why: 'the rule finds nothing to weaken' };
}

/** The lines that the fix adds to a file, as Stryker's `mutate` takes them. */
export function addedRanges(replay, path) {
  const diff = replay.git('diff', '--unified=0', replay.base, replay.head, '--', path);
  return [...diff.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))? @@/gm)]
    .filter(([, , count]) => count !== '0')
    .map(([, start, count = 1]) => `${path}:${start}-${Number(start) + Number(count) - 1}`);
}
