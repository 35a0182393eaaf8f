import { mcpSecrets, unsetVariables } from '../../src/project/config/mcp.js';
import { readConfig } from '../../src/project/config/read.js';
import { configSchema } from '../../src/project/config/schema.js';
import { serversFor } from '../../src/turns/mcp-servers.js';

const errorsOf = (server: string) =>
  readConfig(`test_command: x\nmcp_servers:\n  ${server}\n`)
    .errors.map(({ message }) => message)
    .join('\n');

it.each([
  ['a: { command: [srv], env: { PORT: 80 } }', /^$/],
  ['a: { stages: [tester] }', /either a command or a url/],
  ['a: { command: [srv], url: "https://example.com" }', /either a command or a url/],
  ['a: { command: npx my-server }', /a list of words/],
  ['a: { url: example.com }', /an http or https URL/],
  ['a: { url: "https://example.com", env: { TOKEN: x } }', /Send a token in `headers`/],
  ['a.b: { command: [srv] }', /expected a name/],
])('reads the server %s', (server, errors) => {
  expect(errorsOf(server)).toMatch(errors);
});

it('gives a server to the stages that write, or to those that it names, unless their agent is a command', () => {
  const config = configSchema.parse({
    test_command: 'x',
    stages: { documenter: { agent: { driver: 'command', command: ['x'] } } },
    mcp_servers: { all: { command: ['a', '${WHERE}'] }, named: { command: ['b'], stages: ['verifier'] } },
  });
  const of = (name: string, writes: string[]) => serversFor(config, [{ name, writes }], { WHERE: 'here' });
  expect(of('implementer', ['source'])).toEqual([{ name: 'all', command: ['a', 'here'] }]);
  expect(of('verifier', [])).toEqual([{ name: 'named', command: ['b'] }]);
  expect([of('inspector', []), of('documenter', ['docs'])]).toEqual([[], []]);
  expect(unsetVariables(config.mcp_servers!.all!, {})).toEqual(['WHERE']);
});

it("finds a server's secrets, whatever their variables are called, and leaves ordinary values", () => {
  const env = { A: 'aaaa-1111-aaaa', B: 'bbbb-2222-bbbb', C: 'cccc-3333-cccc', SITE: 'mcp.example.com', TEAM: 'core' };
  const mcp_servers = {
    near: { command: ['x'], env: { API_TOKEN: '${A}', REGION: 'europe-north-1' } },
    far: { url: 'https://${SITE}/${B}?api_key=dddd-4444', headers: { 'X-Who': '${C}', 'X-Team': '${TEAM}' } },
  };
  const values = mcpSecrets({ mcp_servers }, env).map(({ value }) => value);
  expect(values.sort()).toEqual([env.A, env.B, env.C, 'dddd-4444']);
});
