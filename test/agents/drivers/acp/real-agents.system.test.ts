import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { checkAccount } from '../../../../src/agents/drivers/index.js';
import { stopJob } from '../../../../src/platform/jobs/index.js';
import { REAL_AGENTS } from '../../../support/acp-agents.js';
import { until } from '../../../support/project.js';
import { DONE } from '../../replies.js';
import { acpWorkplace, write } from '../../turns.js';

const refusing = (word: string) => ['sh', '-c', `! grep -q ${word} || { echo "No ${word}." >&2; exit 2; }`];

describe.each(REAL_AGENTS)('%s', (name) => {
  const isGemini = name === 'Gemini CLI';

  it('works under the guard, is told of refusals and missing outputs, and reports what it used', async () => {
    const place = await acpWorkplace(name, [
      { shell: 'echo hello' },
      () => ({ write: { path: join(place.outputs, 'summary.md'), content: 'Written.' } }),
      () => ({ write: { path: join(place.tree, 'forbidden.txt'), content: 'x' } }),
      // OpenCode ends its prompt at a refusal, and Gemini CLI goes on.
      ...(isGemini ? [DONE] : []),
      { shell: 'touch forbidden.js' },
      ...(isGemini ? [DONE] : []),
      DONE,
      { text: 'Now it is done.' },
    ]);
    const once = `test -e ${place.root}/reminded || { touch ${place.root}/reminded; echo "A file is missing." >&2; exit 2; }`;
    const model = isGemini ? 'gemini-2.5-flash-lite' : 'anthropic/claude-opus-4-6';

    const turn = await place.turn({ model, hooks: { guard: refusing('forbidden'), turnEnd: ['sh', '-c', once] } });

    expect(turn.ending).toEqual({ kind: 'finished' });
    expect(readFileSync(join(place.outputs, 'summary.md'), 'utf8')).toBe('Written.');
    expect(['forbidden.txt', 'forbidden.js'].filter((file) => existsSync(join(place.tree, file)))).toEqual([]);
    expect(turn.events.slice(0, 2)).toEqual([
      { kind: 'action', tool: 'Bash', detail: 'echo hello' },
      { kind: 'result', text: 'hello', failed: false },
    ]);
    expect(turn.events.filter(({ kind }) => kind === 'notice').map(({ text }) => text)).toEqual([
      'Refused: No forbidden.',
      'Refused: No forbidden.',
      'Sent back to work: A file is missing.',
    ]);
    expect(turn.events.at(-1)).toEqual({ kind: 'said', text: 'Now it is done.' });
    expect(place.requests.at(-1)).toMatch(
      /forbidden\.txt\\nNo forbidden.*forbidden\.js\\nNo forbidden.*A file is missing/,
    );
    expect(place.requests[0]).toMatch(
      isGemini ? /models\/gemini-[\d.]+-flash-lite/ : /claude-opus-4-6.*"effort":"high"/,
    );
    // Each answer is 1000 tokens in and 100 out. OpenCode prices its six at $5 and $25 a million.
    expect(turn).toMatchObject(
      isGemini ? { costUsd: null, tokens: { input: 8000, cached: 1600, output: 800 } } : { costUsd: 0.045 },
    );
  });

  it('can be stopped, and goes on in the same conversation without showing it again', async () => {
    const place = await acpWorkplace(name, [{ shell: 'echo early' }, { shell: 'touch began; sleep 200' }, DONE]);
    const first = await place.start();
    await until('the command', () => existsSync(join(place.tree, 'began')));
    await stopJob(first.dir);
    const stopped = await first.finish();
    expect(stopped).toMatchObject({ ending: { kind: 'interrupted', lost: false }, conversation: expect.any(String) });

    const conversation = { id: stopped.conversation!, resume: true, countedUsd: stopped.costUsd ?? 0 };
    const resumed = await place.turn({ conversation, prompt: 'Use tabs.' });

    expect(resumed).toMatchObject({ ending: { kind: 'finished' }, events: [{ kind: 'said', text: 'Done.' }] });
    expect(place.requests.at(-1)).toMatch(/Do the task.*echo early.*Use tabs/);
    const gone = await place.turn({ conversation: { ...conversation, id: 'ses_unknown' } });
    expect(gone).toMatchObject({ ending: { kind: 'conversation-gone' }, conversation: null });
  });

  it('stops for the person at a key that is refused', async () => {
    const place = await acpWorkplace(name, [{ status: 401, message: 'Invalid API key' }]);
    expect(await place.turn()).toMatchObject({ ending: { kind: 'needs-person', code: 'login' }, costUsd: 0 });
  });
});

it('refuses a model that OpenCode does not have, before any request', async () => {
  const place = await acpWorkplace('OpenCode', []);
  expect((await place.turn({ model: 'sonnet' })).ending).toMatchObject({
    code: 'model',
    message: expect.stringContaining('The model sonnet cannot be chosen: it has anthropic/'),
  });
  expect(place.requests).toEqual([]);
});

it('says that Gemini CLI is not logged in, with no key and when it asks for a browser', async () => {
  const { agent, env, home, tree } = await acpWorkplace('Gemini CLI', []);
  rmSync(join(home, '.gemini/.env'));
  await expect(checkAccount(agent, env, tree)).rejects.toMatchObject({
    message: expect.stringContaining('Gemini CLI is not logged in'),
    next: 'Run `gemini` and log in, or set GEMINI_API_KEY.',
  });
  const privacy = { usageStatisticsEnabled: false };
  write(join(home, '.gemini/settings.json'), { privacy, security: { auth: { selectedType: 'oauth-personal' } } });
  await expect(checkAccount(agent, env, tree)).rejects.toThrow('Gemini CLI is not logged in');
});
