import { openGates } from './support.js';

const server = (text: string) => `import { createServer } from 'node:http';
createServer((_, response) => response.end('${text}')).listen(process.env.PORT, '127.0.0.1');
`;
const asks = (...texts: string[]) => ({
  gates: ['checks'],
  app: { command: 'node server.js' },
  checks: texts.map((contains) => ({ name: contains, request: { path: '/' }, contains })),
});
const sides = ({ checks }) => checks.map(({ before, after }) => [before.passed, after.passed]);

it('is red for a check that fails with the change, and says which one proves nothing new', async () => {
  const { judge } = await openGates({ 'server.js': server('Hello') });
  const change = { 'server.js': server('Hello, Ada') };
  const good = await judge(change, asks('Hello', 'Ada'));
  expect(sides(good)).toEqual([
    [true, true],
    [false, true],
  ]);
  expect(good.gate.checks).toMatchObject({
    status: 'green',
    summary: expect.stringMatching(/1 passed on the base too/),
  });

  const bad = await judge(change, asks('Bob'));
  expect(bad.gate.checks).toMatchObject({
    status: 'red',
    evidence: expect.arrayContaining(['Expected the text "Bob".']),
  });
  expect(bad.environment).toBeUndefined();
});

it('counts an app that does not start on the base as failing there, and still heeds check_commands', async () => {
  const { judge } = await openGates({}, { check_commands: ['test ! -f server.js'] });
  const proof = await judge({ 'server.js': server('Hello') }, asks('Hello'));
  expect(sides(proof)).toEqual([[false, true]]);
  expect(proof.checks[0].before.output).toMatch(/The app ended/);
  expect([proof.red, proof.environment]).toEqual([['checks'], undefined]);
});

it('holds a missing browser against the machine', async () => {
  const { judge } = await openGates({}, {}, { env: { STORYRUN_BROWSER: 'no-such-browser' } });
  const proof = await judge({ 'server.js': server('Hello') }, { ...asks(), checks: [{ browser: [{ see: 'Hello' }] }] });
  expect(proof.environment).toMatch(/no Chromium or Chrome was found/);
});
