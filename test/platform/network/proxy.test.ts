import { fetchAs } from '../../../src/platform/network/fetch.js';
import { proxyFor } from '../../../src/platform/network/proxy.js';
import { openTunnel } from '../../../src/platform/network/tunnel.js';
import { startProxy } from '../../support/outer-proxy.js';
import { afterTest, cleanUp } from '../../support/scratch.js';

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

async function proxyThat(...how) {
  const proxy = await startProxy(...how);
  afterTest(async () => proxy.close());
  return proxy;
}

it('gives up on a silent proxy, and says that the request never left', async () => {
  const { address } = await proxyThat('silence');
  const waiting = openTunnel(new URL(`http://${address}`), 'far.invalid:443', { waitMs: 50 });
  await expect(waiting).rejects.toThrow('your own proxy failed: no answer came in 0.05 s');
  const asking = fetchAs({ HTTPS_PROXY: address }, 'https://far.invalid', { signal: AbortSignal.timeout(1000) });
  await expect(asking).rejects.toMatchObject({ cause: { code: 'PROXY_FAILED' } });
});

it('asks a proxy that hangs up only once', async () => {
  const proxy = await proxyThat('hang-up');
  await expect(fetchAs({ HTTPS_PROXY: proxy.address }, 'https://[2001:db8::1]')).rejects.toMatchObject({
    cause: { code: 'PROXY_FAILED', message: 'your own proxy failed: socket hang up' },
  });
  expect(proxy.asked).toMatchObject([{ host: '[2001:db8::1]:443' }]);
});
