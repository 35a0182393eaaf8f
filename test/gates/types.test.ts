// Changes that only a type checker can tell, with the real one.
import { resolve } from 'node:path';
import { LOWER, SELECTION, openLab, testFile } from './lab.js';

const TSC = `node '${resolve('node_modules/typescript/bin/tsc')}'`;
const CHECK = `${TSC} --noEmit --checkJs --skipLibCheck --module nodenext --lib es5 node.d.ts test/*.js`;
const NEW = 'test/glue.test.js';

const sourceWith = (type) =>
  `/** @param {string} text\n * @param {${type}} glue */\nexport const slug = (text, glue = '-') => text.toLowerCase().replace(' ', glue);\n`;
const calling = (glue) => testFile(`${LOWER}test('joins', () => assert.ok(slug('a b', ${glue})));`);
const refusing = (glue) =>
  testFile(`test('refuses other glue', () => {\n  // @ts-expect-error\n  slug('a b', ${glue});\n});`);

const BASE = {
  'node.d.ts': "declare module 'node:test';\ndeclare module 'node:assert';\n",
  'src/slug.js': sourceWith('string'),
  'test/slug.test.js': calling("'+'"),
};
/** The old test's types break, so it changes too. */
const NARROWED = { 'src/slug.js': sourceWith("'-' | '_'"), 'test/slug.test.js': calling("'_'") };

let project;
beforeAll(async () => (project = await openLab(BASE, { ...SELECTION, check_commands: [CHECK] })));
const judge = (changes) => project.judge({ ...NARROWED, ...changes }, { cites: [NEW] });

it('takes a type assertion that a check rejects without the change as weak proof', async () => {
  const { red, criteria, warnings } = await judge({ [NEW]: refusing("'+'") });
  expect(red).toEqual([]);
  expect(criteria).toMatchObject([
    { status: 'weak', tests: [{ file: NEW, before: 'failed a check', after: 'passed' }] },
  ]);
  expect(warnings.join()).not.toContain('cannot fail');
});

it('does not take one that held before', async () => {
  expect((await judge({ [NEW]: refusing('1') })).red).toEqual(['fails-before']);
});

it('does not credit it with what the check finds in another file', async () => {
  const helper = "import { slug } from '../src/slug.js';\n// @ts-expect-error\nslug('a', '+');\n";
  expect((await judge({ [NEW]: refusing('1'), 'test/helper.js': helper })).red).toEqual(['fails-before']);
});
