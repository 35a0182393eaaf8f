import { appendFile, readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { configuredCluster } from '../../src/engine/cluster.js';
import { logSince, trimLog } from '../../src/engine/logs.js';
import { progressOn } from '../../src/engine/progress.js';
import { workflowUrl } from '../../src/engine/running.js';
import { launchdService, systemdService } from '../../src/engine/service-managers.js';
import { isNewer } from '../../src/platform/versions.js';
import { cleanUp, scratch } from '../support/scratch.js';

afterEach(cleanUp);

it('orders builds by version, then by time', () => {
  const build = (version, built_at = '2026-01-01') => ({ version, built_at, id: version + built_at });
  const ascending = [
    build('0.9.0', '2030-01-01'),
    build('0.10.0-rc.2'),
    build('0.10.0-rc.10'),
    build('0.10.0'),
    build('0.10.0', '2026-01-02'),
    build('1.0.0', '2020-01-01'),
  ];
  ascending.forEach((a, i) => ascending.forEach((b, j) => expect([a, b, isNewer(a, b)]).toEqual([a, b, i > j])));
  expect(isNewer({ ...build('1.0.0'), built_at: '2031-01-01' }, build('1.0.0'))).toBe(false);
});

it('links to a workflow only where the web UI is known', () => {
  expect(workflowUrl({ uiUrl: 'http://ui', namespace: 'a.b' }, 'app/story 1')).toBe(
    'http://ui/namespaces/a.b/workflows/app%2Fstory%201',
  );
  expect(workflowUrl({ uiUrl: null, namespace: 'a.b' }, 'id')).toBeNull();
});

it('keeps one earlier part of a long log', async () => {
  const path = join(await scratch(), 'log');
  await writeFile(path, 'short\n');
  trimLog(path);
  expect(await readFile(path, 'utf8')).toBe('short\n');
  await appendFile(path, Buffer.alloc(5_000_000));
  trimLog(path);
  await appendFile(path, 'new\n');
  expect(logSince(path, 5_000_006)).toBe('new\n');
  expect((await stat(`${path}.1`)).size).toBe(5_000_006);
});

it('shows a download as a few lines where there is no terminal', () => {
  const lines = [];
  const meter = progressOn({ write: (text) => lines.push(text) }).meter(40e6);
  for (let i = 0; i < 400; i++) meter.add(1e5);
  meter.end();
  expect(lines).toEqual([10, 20, 30, 40].map((done) => `  ${done}.0 of 40.0 MB\n`));
});

describe('the configured cluster', () => {
  it('is none when the address is unset or empty', async () => {
    expect(await configuredCluster({ HOME: await scratch(), TEMPORAL_ADDRESS: '' })).toBeUndefined();
  });

  it('has TLS with an API key, and a link on Temporal Cloud', async () => {
    const env = { TEMPORAL_ADDRESS: 'a.b.tmprl.cloud:7233', TEMPORAL_NAMESPACE: 'a.b', TEMPORAL_API_KEY: 'key' };
    expect(await configuredCluster(env)).toEqual({
      address: 'a.b.tmprl.cloud:7233',
      namespace: 'a.b',
      apiKey: 'key',
      tls: {},
      uiUrl: 'https://cloud.temporal.io',
    });
  });

  it('names an unknown profile, and does not quote a broken file', async () => {
    const TEMPORAL_CONFIG_FILE = join(await scratch(), 'temporal.toml');
    await expect(configuredCluster({ TEMPORAL_CONFIG_FILE, TEMPORAL_PROFILE: 'prod' })).rejects.toThrow(
      /'prod' not found/,
    );
    await writeFile(TEMPORAL_CONFIG_FILE, '[profile.default]\napi_key = "hush\n');
    const error = await configuredCluster({ TEMPORAL_CONFIG_FILE }).catch((caught) => caught);
    expect(error.message).toMatch(/^Cannot read the Temporal connection settings: Invalid TOML/);
    expect(error.message).not.toContain('hush');
  });
});

describe('a service', () => {
  const service = {
    id: 'ab',
    command: ['/opt/my node', '/x/keeper.js', '/h/100% "$A" <&>'],
    log: '/h/100%/keeper.log',
  };

  it('under systemd quotes its paths and stops only the keeper', () => {
    const { file, text } = systemdService(service, { HOME: '/home/me' });
    expect(file).toBe('/home/me/.config/systemd/user/storyrun-ab.service');
    expect(text.split('\n')).toEqual(
      expect.arrayContaining([
        'ExecStart="/opt/my node" "/x/keeper.js" "/h/100%% \\"$$A\\" <&>"',
        'StandardOutput=append:/h/100%%/keeper.log',
        'KillMode=process',
      ]),
    );
  });

  it('under launchd escapes its paths and stops only the keeper', () => {
    const { file, text } = launchdService(service, { HOME: '/Users/me' });
    expect(file).toBe('/Users/me/Library/LaunchAgents/storyrun.engine.ab.plist');
    expect(text).toContain('<string>/h/100% "$A" &#60;&#38;&#62;</string></array>');
    expect(text).toContain('<key>AbandonProcessGroup</key><true/>');
  });
});
