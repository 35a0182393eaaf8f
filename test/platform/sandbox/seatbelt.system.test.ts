// Seatbelt does not run here. Stand-ins take the place of macOS's programs, and the one for sandbox-exec confines nothing.
import { readFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { claudeNeeds } from '../../../src/agents/drivers/claude/needs.js';
import { checkSandbox } from '../../../src/platform/sandbox/check.js';
import { seatbeltProfile } from '../../../src/platform/sandbox/seatbelt.js';
import { configSchema } from '../../../src/project/config/schema.js';
import { answersIn, probes, put, scene, serve } from './scene.js';

const NETSTAT = `Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp46      0      0  *.3000                 *.*                    LISTEN
tcp6       0      0  ::1.6379               *.*                    LISTEN
tcp4       0      0  127.0.0.1.50000        127.0.0.1.5432         ESTABLISHED`;

function onMac(settings = {}) {
  const made = scene({ kind: 'seatbelt', ...settings });
  const { path, shell } = made;
  const program = (name, script) => put(path(`bin/${name}`), `#!/bin/sh\n${script}`, 0o755);
  program('sandbox-exec', `printf %s "$2" > ${path('profile')}; shift 2; exec "$@"`);
  program('netstat', `echo '${NETSTAT}'`);
  program('security', `if [ "$1" = -i ]; then cat >> ${path('written')}; else cat "${path('keychain')}/$3/$5"; fi`);
  Object.assign(shell, { PATH: `${path('bin')}:${shell.PATH}`, USER: 'me' });
  return { ...made, profile: () => readFileSync(path('profile'), 'utf8') };
}

/** Of the rules that name the operation and a folder above the path, the last decides. */
function allows(profile: string, operation: 'file-read' | 'file-write', path: string) {
  const rules = [...profile.matchAll(/^\((allow|deny) (file-[^(]*)\(subpath "(.*)"\)\)$/gm)];
  const matching = rules.filter(
    ([, , names, folder]) => names.includes(operation) && `${path}/`.startsWith(`${folder}/`),
  );
  return matching.at(-1)?.[1] === 'allow';
}

it('gives a job its tree, a home of its own and the proxy, and a profile that opens no more', async () => {
  const server = await serve('served');
  const { home, checkout, engineHome, tree, sandbox, run, profile } = onMac({
    readable_paths: ['~/.config/tool/rc', '~/.local'],
    allowed_hosts: ['localhost:5432', `localhost:${server.port}`],
  });
  put(join(home, '.config/tool/rc'), 'rc');

  const { stdout } = await run(
    probes({
      cwd: 'pwd',
      home: 'printenv HOME',
      named: 'cat ~/.config/tool/rc',
      token: 'printenv TOKEN',
      temp: 'touch "$TMPDIR/file" && echo yes',
      proxied: `curl -sf --noproxy '' http://localhost:${server.port}`,
    }),
  );

  expect(answersIn(stdout)).toEqual({
    cwd: tree,
    home: sandbox.home,
    named: 'rc',
    token: 'no',
    temp: 'yes',
    proxied: 'served',
  });
  const paths = [
    tree,
    sandbox.home,
    join(home, '.config/tool/rc'),
    '/usr/bin',
    join(home, '.ssh'),
    engineHome,
    checkout,
  ];
  expect(paths.filter((path) => allows(profile(), 'file-read', path))).toEqual(paths.slice(0, 4));
  expect(paths.filter((path) => allows(profile(), 'file-write', path))).toEqual(paths.slice(0, 2));
  expect(profile().match(/(?<=deny network-outbound \(remote ip "localhost:)\d+/g)).toEqual(['3000', '6379']);
});

it('lends the login in the keychain as a file, and puts a renewal back', async () => {
  const { path, engineHome, shell, sandbox, run } = onMac();
  put(path('keychain/me/Claude Code-credentials'), '{"claudeAiOauth":1}\n');
  put(path('keychain/me/Claude Code'), 'dummy-key\n');
  const { folder } = claudeNeeds({ driver: 'claude' }, shell, 'darwin');
  const agentFolder = { ...folder, dir: join(engineHome, 'conversation') };
  const script = `cd $CLAUDE_CONFIG_DIR; cat .credentials.json .claude.json; echo '{ "claudeAiOauth": 2 }' > .credentials.json`;

  const { stdout } = await run(script, { sandbox: { ...sandbox, agentFolder } });

  expect(stdout).toBe('{"claudeAiOauth":1}{"primaryApiKey":"dummy-key"}');
  const hex = Buffer.from('{"claudeAiOauth":2}').toString('hex');
  expect(readFileSync(path('written'), 'utf8')).toBe(
    `add-generic-password -U -a "me" -s "Claude Code-credentials" -X ${hex}\n`,
  );
  expect(readdirSync(agentFolder.dir)).toEqual([]);
});

it('fails its own test if it does not confine, and leaves no planted file', async () => {
  const { home, shell, checkout } = onMac();
  const before = readdirSync(home);

  const checked = checkSandbox(configSchema.parse({ test_command: 'true' }), shell, checkout, { platform: 'darwin' });

  await expect(checked).rejects.toThrow('The seatbelt sandbox starts, but a job in it can read your home.');
  expect(readdirSync(home)).toEqual(before);
});

it('keeps a path with a quote in one string', () => {
  expect(seatbeltProfile([{ source: '/a"))(allow default)\\', target: '/a' }], [])).toContain(
    '(subpath "/a\\"))(allow default)\\\\")',
  );
});
