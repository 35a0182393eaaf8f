import fc from 'fast-check';
import { findOpenings, namedIn } from '../../../src/platform/sandbox/openings.js';

const withheld = {
  variables: Array.from({ length: 40 }, (_, index) => `V${index}`),
  ports: [5432, 41000],
  nameOf: (path: string) => (['~/.npmrc', '/srv/data'].includes(path) ? path : undefined),
};

it('takes from a failure only what the machine has', () => {
  const output = `connect ECONNREFUSED 127.0.0.1:5432, 6379. V3 and OTHER are not set. ENOENT '/srv/data', '/srv/none'
storyrun's sandbox made no connection to npm.corp.test:443: a private address has to be named.
storyrun's sandbox made no connection to localhost:7233: Temporal is never reachable.`;

  expect(namedIn(output, withheld).map(({ value }) => value)).toEqual([
    'npm.corp.test:443',
    'localhost:5432',
    '/srv/data',
    'V3',
  ]);
});

it('finds exactly what is needed, in few attempts, though the failure names nothing', async () => {
  const needs = fc.subarray([...withheld.variables, '~/.npmrc', 'localhost:5432'], { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(needs, async (needed) => {
    let attempts = 0;
    const found = await findOpenings('failed', withheld, async (opened) => {
      attempts++;
      return { passed: needed.every((need) => opened.some(({ value }) => value === need)), output: 'failed' };
    });
    expect(found!.map(({ value }) => value).sort()).toEqual(needed.toSorted());
    expect(attempts).toBeLessThanOrEqual(1 + 12 * needed.length);
  });
  await fc.assert(property, { seed: 1 });
  expect(await findOpenings('failed', withheld, async () => ({ passed: false, output: '' }))).toBeUndefined();
});
