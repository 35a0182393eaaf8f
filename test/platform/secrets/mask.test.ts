import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import { CappedFile } from '../../../src/platform/jobs/capped-file.js';
import { LineFilter } from '../../../src/platform/jobs/line-filter.js';
import { Mask } from '../../../src/platform/secrets/mask.js';
import { secretsIn, variablesOf } from '../../../src/platform/secrets/secrets.js';

const TOKEN = 'tok_9fQ2xLm47Zr';
const SEEDED = { seed: 9, numRuns: 300 };
const maskOf = (...values) => new Mask(values.map((value) => ({ name: 'KEY', value })));
const valuesIn = (env, settings?) => secretsIn(env, settings).map(({ value }) => value);
function cut(text, places) {
  const bytes = Buffer.from(text);
  const ends = [...places.map((at) => at % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  return ends.map((end, at) => bytes.subarray(ends[at - 1] ?? 0, end));
}

describe('a secret', () => {
  it.each([
    ['ANTHROPIC_API_KEY', TOKEN, TOKEN],
    ['PGPASSWORD', 'hunter2hunter2', 'hunter2hunter2'],
    ['my_secret', ' "super-secret-value"\n', 'super-secret-value'],
    ['AWS_SECRET_ACCESS_KEY', '/Jalr/K7MDENG/bPxRfiCYKEY', '/Jalr/K7MDENG/bPxRfiCYKEY'],
    ['ANYTHING', `ghp_${'a1'.repeat(18)}`, `ghp_${'a1'.repeat(18)}`],
    ['DATABASE_URL', `postgres://app:${TOKEN}@db/app`, TOKEN],
    ['HEADERS', `Authorization: Bearer ${TOKEN}1234`, `${TOKEN}1234`],
    ['ACCOUNT', JSON.stringify({ type: 'service_account', private_key: TOKEN }), TOKEN],
    ['SLACK_WEBHOOK_URL', 'https://example.com/T/B/x', 'https://example.com/T/B/x'],
  ])('is found in %s', (name, value, secret) => expect(valuesIn({ [name]: value })).toEqual([secret]));

  it.each([
    ['POSTGRES_PASSWORD', 'postgres'],
    ['DATABASE_URL', 'postgres://postgres:postgres@db/app'],
    ['API_KEY', 'ab-12'],
    ['TOKEN_LIMIT', '10000000'],
    ['SSH_AUTH_SOCK', '/private/tmp/com.apple.launchd.abc/Listeners'],
    ['GOOGLE_APPLICATION_CREDENTIALS', '/home/me/key.json'],
    ['GIT_AUTHOR_EMAIL', 'me@example.com'],
    ['AUTH_URL', 'https://example.com/login'],
    ['KEYBOARD_LAYOUT', 'us-international'],
    ['DB_PASSWORD', 'alexander1'],
  ])('is not in %s=%s', (name, value) => expect(valuesIn({ HOME: '/home/alexander1', [name]: value })).toEqual([]));

  it('is what the config says', () => {
    const settings = { secrets: ['PIN'], not_secrets: ['API_KEY'], notify: { webhook: '${HOOK}' } };
    expect(valuesIn({ PIN: 'open', API_KEY: TOKEN, HOOK: 'https://h/x' }, settings)).toEqual(['open', 'https://h/x']);
  });

  it('is read from a .env file', () => {
    expect(valuesIn(variablesOf(`# a\nPORT=80\nexport A_TOKEN="a b c d e"\nB_KEY=${TOKEN} # ours\n`))).toEqual([
      'a b c d e',
      TOKEN,
    ]);
  });
});

describe('masking', () => {
  const secret = fc.string({ unit: fc.constantFrom(...'aZ9n"\\/<&é😀\n .*'), minLength: 8 }).map((text) => `Q${text}7`);
  const around = fc.string({ unit: fc.constantFrom(...'xQa"\\é\n') });

  it('keeps JSON valid and the rest as it was, however the value is quoted and the stream is cut', () => {
    const property = fc.property(secret, around, around, fc.array(fc.nat()), (value, before, after, places) => {
      const line = JSON.stringify({ text: before + value + after, inner: JSON.stringify({ value }) });
      const stream = maskOf(value).stream();
      const output = Buffer.concat([...cut(`${line}\n`, places).map(stream.push), stream.end()]).toString();
      expect(JSON.parse(output)).toEqual({ text: `${before}[masked KEY]${after}`, inner: '{"value":"[masked KEY]"}' });
    });
    fc.assert(property, SEEDED);
  });

  it('does not break an escape that only looks like the start of a value', () => {
    expect(JSON.parse(maskOf('nabcdefg1').text(JSON.stringify('\nabcdefg1')))).toContain('[masked KEY]');
  });

  it('knows a value in a URL, in XML, in base64, clipped, and within a longer one', () => {
    const value = 'p@ss&<word>/12345';
    const forms = [encodeURIComponent(value), 'p@ss&amp;&lt;word&gt;/12345', btoa(value), `${value}-and-more`];
    for (const form of forms) expect(maskOf(value, `${value}-and-more`).text(`(${form})`)).toBe('([masked KEY])');
    expect(maskOf(value).text(`got ${value.slice(0, 12)}… and p@…`)).toBe('got [masked KEY]… and p@…');
  });

  it('knows each line of a key, and a value of any length', () => {
    const lines = ['-----BEGIN KEY-----', 'A1'.repeat(32), 'B2'.repeat(32), '-----END KEY-----'];
    expect(maskOf(lines.join('\n')).text(lines.map((line) => `+${line}`).join('\n'))).not.toMatch(/A1|B2/);
    const long = Array.from({ length: 20_000 }, (_, at) => at.toString(36)).join('');
    expect(maskOf(long).text(`<${long}>`)).toMatch(/^<(\[masked KEY\])+>$/);
  });

  it('holds back no whole line, and changes no other byte', () => {
    const bytes = Buffer.from([0xff, 0xfe, 0, ...Buffer.from('tok_9 and more\n')]);
    expect(maskOf(TOKEN).stream().push(bytes)).toEqual(bytes);
  });
});

describe("a job's output file", () => {
  const folder = mkdtempSync(join(tmpdir(), 'storyrun-mask-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  let count = 0;
  function written(text, headBytes, mask) {
    const path = join(folder, String(count++));
    const file = new CappedFile(path, { headBytes, tailBytes: 60 }, mask);
    for (const chunk of cut(text, [7, 19, 33])) file.write(chunk);
    file.flush();
    return readFileSync(path, 'utf8');
  }

  it('has no telling part of a secret, wherever the cap falls', () => {
    const line = `is ${TOKEN}\n`;
    for (let headBytes = 1; headBytes < 20; headBytes++) {
      expect(written(line.repeat(2), headBytes, maskOf(TOKEN))).toBe('is [masked KEY]\n'.repeat(2));
      const capped = written(line.repeat(20), headBytes, maskOf(TOKEN));
      expect(capped).toMatch(/left out \d+ bytes of output\]\n(is \[masked KEY\]\n)+$/);
      expect(capped).not.toContain(TOKEN.slice(0, 8));
    }
    expect(written(line, 100, maskOf())).toBe(line);
  });

  it('leaves out the lines that hold pieces of a message', () => {
    const lines = fc.array(fc.string({ unit: fc.constantFrom('a', 'b', 'c'), maxLength: 5 }));
    const property = fc.property(lines, fc.array(fc.nat()), (all, places) => {
      const filter = new LineFilter('ab');
      const text = (some) => some.map((line) => `${line}\n`).join('');
      const output = Buffer.concat(cut(text(all), places).map((chunk) => filter.push(chunk)));
      expect(output.toString()).toBe(text(all.filter((line) => !line.startsWith('ab'))));
    });
    fc.assert(property, SEEDED);
  });
});
