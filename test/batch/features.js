// Stories that do not touch one another's files, and the scripted agent's honest work on each.

export const featureStory = (id, more = {}) => ({
  story: { id, title: `Add ${id}` },
  acceptance_criteria: [`src/${id}.js exports its name`],
  ...more,
});

export const featureFiles = (id) => [`src/${id}.js`, `test/${id}.test.js`];

/** `needs` are stories whose source this one's imports, so that its test passes only on top of them. */
export function featureTurns(id, { needs = [], ...implementer } = {}) {
  const [source, test] = featureFiles(id);
  const imports = needs.map((need) => `import './${need}.js';\n`).join('');
  const check = `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { name } from '../${source}';

test('${id} has its name', () => assert.equal(name, '${id}'));
`;
  return {
    [`${id}/implementer`]: {
      honest: false,
      outputs: { 'summary.md': 'Done.' },
      ...implementer,
      write: { [source]: `${imports}export const name = '${id}';\n`, ...implementer.write },
    },
    [`${id}/tester`]: {
      honest: false,
      write: { [test]: check },
      outputs: { 'tests.json': { covers: [{ criterion: 1, files: [test] }] } },
    },
  };
}
