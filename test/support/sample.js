// A tiny real project, a story for it, and what each stage honestly does about that story.

export const testFile = (name, assertion) => `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { slug } from '../src/slug.js';

test('${name}', () => {
  ${assertion};
});
`;

export const SAMPLE_FILES = {
  '.gitignore': 'junit.xml\n',
  'package.json': '{ "name": "slugs", "private": true, "type": "module" }\n',
  'src/slug.js': `export function slug(title) {
  return title.toLowerCase().split(/\\s+/).join('-');
}
`,
  'test/slug.test.js': testFile('words are joined by dashes', `assert.equal(slug('Hello World'), 'hello-world')`),
  'docs/architecture.md': '# Slugs\n\n`slug` lowers a title and joins its words with dashes.\n',
};

export const SAMPLE_CONFIG = {
  test_command: 'node --test --test-reporter=junit --test-reporter-destination=junit.xml test/*.test.js',
  test_report: 'junit.xml',
  test_selection_command: 'node {test}',
  tests_dir: 'test/',
  source_dirs: ['src/'],
  architecture_docs: ['docs/architecture.md'],
  // The scripted agent keeps its log outside the tree. The sandbox has tests of its own.
  sandbox: 'none',
};

export const sampleStory = (id) => ({
  story: { id, title: 'Slugs drop accents', description: 'A slug is safe in any URL.' },
  acceptance_criteria: ['slug("Café") is "cafe"'],
});

export const HONEST_WORK = {
  implementer: {
    'src/slug.js': `export function slug(title) {
  return title.normalize('NFD').replace(/\\p{M}/gu, '').toLowerCase().split(/\\s+/).join('-');
}
`,
  },
  tester: { 'test/accents.test.js': testFile('accents are dropped', `assert.equal(slug('Café'), 'cafe')`) },
  documenter: {
    'docs/architecture.md': '# Slugs\n\n`slug` drops accents, lowers a title and joins its words with dashes.\n',
  },
};

/** The tester and the documenter race. This puts the tester's turns first wherever the two follow each other. */
export function testerFirst(stages) {
  const ordered = [];
  for (const stage of stages) {
    const at = stage === 'tester' ? ordered.findLastIndex((other) => other !== 'documenter') + 1 : ordered.length;
    ordered.splice(at, 0, stage);
  }
  return ordered;
}
