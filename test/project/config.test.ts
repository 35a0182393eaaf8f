import { readFileSync, readdirSync } from 'node:fs';
import { packagePath } from '../../src/platform/package.js';
import { readConfig } from '../../src/project/config/read.js';
import { configSchema } from '../../src/project/config/schema.js';
import { storySchema } from '../../src/project/stories/schema.js';
import { jsonSchemas } from '../../src/setup/json-schemas.js';

const BASE = 'test_command: npm test\n';

function valueOf(text: string) {
  const { value, errors } = readConfig(text);
  expect(errors).toEqual([]);
  return value!;
}

it('needs only test_command', () => {
  expect(valueOf(BASE)).toMatchObject({ test_command: 'npm test', max_retries: 2, agent: { driver: 'claude' } });
});

it.each([
  ['pytest -k "a: b" # the fast ones', 'pytest -k "a: b"'],
  ['grep -q "a # b" file', 'grep -q "a # b" file'],
  ['"$PYTHON" -m pytest "a b"', '"$PYTHON" -m pytest "a b"'],
  ['"npm test"', 'npm test'],
  ['[ -f x ] && make test', '[ -f x ] && make test'],
  ['{ make; } && ./t', '{ make; } && ./t'],
  ['! grep TODO *.js', '! grep TODO *.js'],
])('reads the command %s', (written, command) => {
  expect(valueOf(`test_command: ${written}\n`).test_command).toBe(command);
});

it('gives each value the type that its key needs', () => {
  const text = `${BASE}max_retries: "3"\nauto_resume: no\nbase_branch: 1.10\nenv:\n  PORT: 080\n  DB: app_\${STORYRUN_TREE_ID}\n`;
  const env = { PORT: '080', DB: 'app_${STORYRUN_TREE_ID}' };
  expect(valueOf(text)).toMatchObject({ max_retries: 3, auto_resume: false, base_branch: '1.10', env });
});

it.each(['test', './test/', '[test/]', '\n  - ./test'])('reads tests_dir: %j as a clean list', (written) => {
  expect(valueOf(`${BASE}tests_dir: ${written}\n`).tests_dir).toEqual(['test']);
});

it('reads a glob that is not quoted', () => {
  expect(valueOf(`${BASE}tests_dir:\n  - **/*.test.ts\n`).tests_dir).toEqual(['**/*.test.ts']);
});

it("takes level-five's keys, and notes those with no effect", () => {
  const text = `${BASE}workflow: refactor-workflow\npermission_mode: acceptEdits\nallowed_tools:\n  - Bash(ls:*)\narchitecture_docs:\n`;
  expect(valueOf(text)).toMatchObject({ pipeline: 'refactor', architecture_docs: [] });
  expect(readConfig(text).warnings).toEqual([
    { line: 3, message: expect.stringContaining('permission_mode has no effect') },
    { line: 4, message: expect.stringContaining('allowed_tools has no effect') },
  ]);
});

it.each([
  ['max_retrys: 1', 'Did you mean "max_retries"?'],
  ['test_command: make', 'also on line 1'],
  ['max_retries: many', 'expected a number, but found "many"'],
  ['max_retries: -1', 'at least 0'],
  ['max_run_cost_usd: 1,5', 'expected a number'],
  ['history: locale', 'Did you mean "local"?'],
  ['agent: {driver: claud}', 'Did you mean "claude"?'],
  ['agent: {driver: command}', 'agent.command is missing'],
  ['agent: {driver: command, command: node agent.js}', 'a list of words'],
  ['tests_dir: test, spec', 'Write a list'],
  ['copy_files: [/etc/app]', 'outside the project'],
  ['tests_dir: src\\test', 'backslash'],
  ['setup_command: [npm, ci]', 'a list'],
  ['branch_prefix: my story/', 'git allows no branch'],
  ['env: {A-B: x}', "variable's name"],
])('refuses %s', (line, cause) => {
  expect(readConfig(`${BASE}${line}\n`).errors).toEqual([{ line: 2, message: expect.stringContaining(cause) }]);
});

it('has schemas/ as `node scripts/schemas.js` writes it', () => {
  const files = readdirSync(packagePath('schemas')).map((name) => [
    name,
    readFileSync(packagePath(`schemas/${name}`), 'utf8'),
  ]);
  expect(Object.fromEntries(files)).toEqual(jsonSchemas());
});

it.each([
  ['docs/configuration.md', configSchema],
  ['docs/stories.md', storySchema],
])('has every key in %s', (page, schema) => {
  const text = readFileSync(packagePath(page), 'utf8');
  expect(Object.keys(schema.shape).filter((key) => !new RegExp(`\`${key}[\`.]`).test(text))).toEqual([]);
});

it('notes a no-break space in a command', () => {
  expect(readConfig('test_command: make\u00a0test\n').warnings).toMatchObject([
    { message: expect.stringContaining('special space') },
  ]);
  expect(readConfig('test_command: make test\n').warnings).toEqual([]);
});
