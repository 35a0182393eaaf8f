import { readdirSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { forgetEnv, readEnv, saveRequestEnv, takeUpRequestEnv } from '../../src/run/folder/store.js';
import { cleanUp, scratch } from '../support/scratch.js';

afterEach(cleanUp);

describe("a request's environment", () => {
  it('outlasts a crash between reading the request and saving the state of a run that had ended', async () => {
    const dir = await scratch();
    await saveRequestEnv(dir, 'reopen', { PATH: '/bin' });
    await takeUpRequestEnv(dir, 'reopen');
    await forgetEnv(dir);
    await takeUpRequestEnv(dir, 'reopen');
    expect(await readEnv(dir)).toEqual({ PATH: '/bin' });
  });

  it('goes when the run ends, if the request never arrived', async () => {
    const dir = await scratch();
    for (const request of ['lost', 'recent']) await saveRequestEnv(dir, request, { TOKEN: 'secret' });
    utimesSync(join(dir, 'env-lost.json'), 0, 0);
    await forgetEnv(dir);
    expect(readdirSync(dir)).toEqual(['env-recent.json']);
  });
});
