import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { execa } from 'execa';
import { proxyFor } from '../../src/core/proxy.js';
import { fetchAs } from '../../src/host/fetch.js';
import { packagePath } from '../../src/host/package.js';
import { afterTest, cleanUp, scratch } from '../support/engine.js';
import { startProxy } from '../support/outer-proxy.js';

afterEach(cleanUp);

it('takes the proxy for all but loopback and the hosts in NO_PROXY', () => {
  const shell = { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY: '.corp.test' };
  const hosts = ['github.test', 'git.corp.test', 'localhost', '[::1]'];
  expect(hosts.map((host) => proxyFor(shell, host)?.host)).toEqual([
    'proxy.test:3128',
    undefined,
    undefined,
    undefined,
  ]);
  expect(() => proxyFor({ https_proxy: 'socks5://me:secret@proxy.test' }, 'a.test')).toThrow(
    /^https_proxy is not an http\(s\) URL; add a.test to NO_PROXY to go without it$/,
  );
});

it("tunnels with the proxy's login, follows a redirect, and checks the server's certificate", async () => {
  const dir = await scratch();
  const [key, cert] = ['key.pem', 'cert.pem'].map((name) => join(dir, name));
  const made = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=far.invalid';
  execFileSync('openssl', [...made.split(' '), '-keyout', key, '-out', cert], { stdio: 'pipe' });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ url }, response) =>
    url === '/' ? response.writeHead(302, { location: '/there' }).end() : response.end(url),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const proxy = await startProxy(server.address().port);
  afterTest(async () => (proxy.close(), server.close()));
  const shell = { HTTPS_PROXY: `me:p%40ss%@${proxy.address}` };

  // Only a new process takes up another certificate.
  const script = `import { fetchAs } from ${JSON.stringify(packagePath('dist/host/fetch.js'))};
    console.log(await (await fetchAs(process.env, 'https://far.invalid')).text());`;
  const env = { ...shell, NODE_EXTRA_CA_CERTS: cert };
  const { stdout } = await execa(process.execPath, ['--input-type=module', '-e', script], { env, extendEnv: false });
  expect(stdout).toBe('/there');
  expect(proxy.asked).toEqual(Array(2).fill({ host: 'far.invalid:443', login: `Basic ${btoa('me:p@ss%')}` }));
  await expect(fetchAs(shell, 'https://far.invalid')).rejects.toMatchObject({
    cause: { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' },
  });
});

it('asks a proxy that hangs up only once', async () => {
  const proxy = await startProxy('hang-up');
  afterTest(async () => proxy.close());
  await expect(fetchAs({ HTTPS_PROXY: proxy.address }, 'https://far.invalid')).rejects.toMatchObject({
    cause: { code: 'PROXY_FAILED', message: 'your own proxy failed: socket hang up' },
  });
  expect(proxy.asked).toHaveLength(1);
});
