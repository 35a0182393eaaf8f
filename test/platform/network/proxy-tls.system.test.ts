import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { createServer as createSecureServer } from 'node:https';
import { isIP } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { fetchAs } from '../../../src/platform/network/fetch.js';
import { packagePath } from '../../../src/platform/package.js';
import { startProxy } from '../../support/outer-proxy.js';
import { afterTest, cleanUp, scratch } from '../../support/scratch.js';

afterEach(cleanUp);

/** A key, and a certificate that vouches for itself. */
async function identityOf(name) {
  const dir = await scratch();
  const [key, file] = ['key.pem', 'cert.pem'].map((one) => join(dir, one));
  const made = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=${name}`;
  const address = isIP(name) ? ['-addext', `subjectAltName=IP:${name}`] : [];
  execFileSync('openssl', [...made.split(' '), ...address, '-keyout', key, '-out', file], { stdio: 'pipe' });
  return { key: readFileSync(key), cert: readFileSync(file) };
}

/** Answers with the path, or redirects to what follows `/to/`. */
async function serve(tls?) {
  const answer = ({ url }, response) =>
    url.startsWith('/to/') ? response.writeHead(302, { location: url.slice(4) }).end() : response.end(url);
  const server = tls ? createSecureServer(tls, answer) : createServer(answer);
  await once(server.listen(0, '127.0.0.1'), 'listening');
  afterTest(async () => server.close());
  return server.address().port;
}

async function proxyThat(...how) {
  const proxy = await startProxy(...how);
  afterTest(async () => proxy.close());
  return proxy;
}

/** The answer's text, or the failure's. Only a new process takes up other certificates. */
async function fetchTrusting(identities, shell, url) {
  const file = join(await scratch(), 'trusted.pem');
  writeFileSync(file, identities.map(({ cert }) => cert).join(''));
  const script = `import { fetchAs } from ${JSON.stringify(packagePath('dist/platform/network/fetch.js'))};
    console.log(await fetchAs(process.env, process.argv[1]).then((one) => one.text(), (error) => error.cause.message));`;
  const options = { env: { ...shell, NODE_EXTRA_CA_CERTS: file }, extendEnv: false };
  return (await execa(process.execPath, ['--input-type=module', '-e', script, url], options)).stdout;
}

it("tunnels with the proxy's login, chooses the way anew at a redirect, and checks the server's certificate", async () => {
  const far = await identityOf('far.invalid');
  const proxy = await proxyThat(await serve(far));
  const near = `http://127.0.0.1:${await serve()}`;
  const shell = { HTTPS_PROXY: `me:p%40ss%@${proxy.address}` };

  expect(await fetchTrusting([far], shell, `${near}/to/https://far.invalid/to//to/${near}/there`)).toBe('/there');
  expect(proxy.asked).toEqual(Array(2).fill({ host: 'far.invalid:443', login: `Basic ${btoa('me:p@ss%')}` }));
  await expect(fetchAs(shell, 'https://far.invalid')).rejects.toMatchObject({
    cause: { code: 'DEPTH_ZERO_SELF_SIGNED_CERT' },
  });
});

it.each(['127.0.0.1', 'localhost'])("holds an https proxy at %s to its own name, not the server's", async (name) => {
  const [far, own] = [await identityOf('far.invalid'), await identityOf(name)];
  const port = await serve(far);
  const [right, wrong] = [await proxyThat(port, own), await proxyThat(port, far)];
  const ask = ({ address }) =>
    fetchTrusting(
      [far, own],
      { HTTPS_PROXY: `https://me:secret@${address.replace('127.0.0.1', name)}` },
      'https://far.invalid/a',
    );

  expect(await ask(right)).toBe('/a');
  expect(await ask(wrong)).toMatch(/^your own proxy failed: Hostname\/IP does not match/);
  expect([right.asked.length, wrong.asked.length]).toEqual([1, 0]);
});
