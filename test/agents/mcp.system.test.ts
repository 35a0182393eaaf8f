import { REAL_AGENTS, toolEnding } from '../support/acp-agents.js';
import { MCP_SERVER, serveHttp } from '../support/mcp-server.js';
import { DONE } from './replies.js';
import { acpWorkplace, claudeWorkplace, codexWorkplace } from './turns.js';

// Some agents would expand the `$HOME` in it.
const TOKEN = 'tok-$HOME-"7-secret';
const TOOLS = ['near_ticket', 'far_ticket'];

let far;
beforeAll(async () => (far = await serveHttp('far-token-12345')));
afterAll(() => far.close());

const workplaces = {
  'Claude Code': () => claudeWorkplace([...TOOLS.map((tool) => ({ raw }) => ({ tool: toolEnding(raw, tool) })), DONE]),
  Codex: () =>
    codexWorkplace([
      ...TOOLS.map((tool) => ({ code: `text(await tools.mcp__${tool.split('_')[0]}__${tool}({}))` })),
      DONE,
    ]),
  ...Object.fromEntries(
    REAL_AGENTS.map((name) => [name, () => acpWorkplace(name, [...TOOLS.map((mcp) => ({ mcp })), DONE])]),
  ),
};

it.each(Object.keys(workplaces))('%s calls a command and a URL, which get only what is declared', async (name) => {
  const place = await workplaces[name]();
  const turn = await place.turn({
    env: { ...place.env, UNDECLARED: '1' },
    mcpServers: [
      { name: 'near', command: [process.execPath, MCP_SERVER], env: { TICKETS_TOKEN: TOKEN } },
      { name: 'far', url: far.url, headers: { Authorization: 'Bearer far-token-12345' } },
    ],
  });

  expect(turn.ending).toEqual({ kind: 'finished' });
  const last = place.requests.at(-1);
  const heard = (last.raw ?? last).replace(/\\+"/g, '"');
  expect(heard).toContain(`Ticket 7 for ${TOKEN}.`);
  expect(heard).toContain('Far ticket 9 is closed.');
  const variables = /Variables: ([^.]*)/.exec(heard)![1].split(' ');
  expect(variables).toEqual(expect.arrayContaining(['PATH', 'TICKETS_TOKEN']));
  expect(variables.filter((one) => /UNDECLARED|_KEY|STORYRUN/.test(one))).toEqual([]);
  expect(turn.events.filter(({ kind }) => kind === 'action').map(({ tool }) => tool)).toEqual(
    TOOLS.map((tool) => expect.stringContaining(tool)),
  );
  expect(turn.spec.argv.join(' ')).not.toMatch(/secret|far-token/);
});
