import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { stopJob } from '../../../../src/platform/jobs/index.js';
import { codexLimit, windowHeaders } from '../../../support/codex.js';
import { until } from '../../../support/project.js';
import { DONE } from '../../replies.js';
import { codexWorkplace, write } from '../../turns.js';

const REFUSING = { guard: ['sh', '-c', 'echo "not here" >&2; exit 2'], turnEnd: ['true'] };
const answers = (count: number) => ({ input: count * 1000, cached: count * 200, output: count * 100 });
const inHours = (hours: number) => Math.floor(Date.now() / 60_000) * 60 + hours * 3600 + 23;
const resuming = (id: string | null) => ({ conversation: { id: id!, resume: true, countedUsd: 0 } });
const adding = (path: string) => ({ patch: `*** Begin Patch\n*** Add File: ${path}\n+one\n*** End Patch\n` });

it("takes a turn with storyrun's model, effort and environment, and tells it in our events", async () => {
  const command = `echo "$NODE_OPTIONS" 'it''s' "\${PATH##*:}" > "$A_KEY/seen"; echo out; exit 3`;
  const config = { model: 'mine', model_reasoning_effort: 'low', developer_instructions: 'MY-OWN-SETTING' };
  const place = await codexWorkplace([{ shell: command }, adding('a.txt'), DONE], { config });
  write(join(place.tree, 'AGENTS.md'), 'THE-CONVENTIONS');
  const env = { ...place.env, PATH: `${place.env.PATH}:/last`, A_KEY: place.outputs, NODE_OPTIONS: '--require=/none' };

  const turn = await place.turn({ env, model: 'gpt-6.3-astra', effort: 'xhigh' });

  expect(turn).toMatchObject({ ending: { kind: 'finished' }, costUsd: null, tokens: answers(3) });
  expect(turn.events).toEqual([
    { kind: 'action', tool: 'Bash', detail: command },
    { kind: 'result', text: 'out', failed: true },
    { kind: 'action', tool: 'Write', detail: join(place.tree, 'a.txt') },
    { kind: 'result', text: '', failed: false },
    { kind: 'said', text: 'Done.' },
  ]);
  expect(readFileSync(join(place.outputs, 'seen'), 'utf8')).toBe('--require=/none its /last\n');
  const [{ body, raw }] = place.requests;
  expect(body).toMatchObject({ model: 'gpt-6.3-astra', reasoning: { effort: 'xhigh' } });
  expect(raw).toContain('THE-CONVENTIONS');
  expect(raw).not.toContain('MY-OWN-SETTING');
});

it('reads the second at which the spent window resets, and resumes with its own tokens and effort', async () => {
  const [soon, late] = [inHours(2), inHours(50)];
  const headers = { ...windowHeaders('primary', 40, soon), ...windowHeaders('secondary', 100, late) };
  const place = await codexWorkplace([{ shell: 'echo FIRST' }, codexLimit(late, headers), DONE]);

  const first = await place.turn({ env: { ...place.env, TZ: 'Asia/Kolkata' } });
  expect(first).toMatchObject({ ending: { kind: 'no-capacity', resetsAt: late * 1000 }, tokens: answers(1) });
  expect(first.usage?.windows).toEqual([
    { name: 'five_hour', used: 0.4, resetsAt: soon * 1000 },
    { name: 'seven_day', used: 1, resetsAt: late * 1000 },
  ]);

  const second = await place.turn({ ...resuming(first.conversation), effort: 'max' });
  expect(second).toMatchObject({ ending: { kind: 'finished' }, conversation: first.conversation, tokens: answers(1) });
  expect(place.requests[2]).toMatchObject({
    raw: expect.stringContaining('FIRST'),
    body: { reasoning: { effort: 'max' } },
  });
});

it('waits for the end of the minute when only the text names the reset, and resumes a prompt never answered', async () => {
  const reset = inHours(3);
  const place = await codexWorkplace([codexLimit(reset, {}), DONE]);
  const turn = await place.turn({ env: { ...place.env, TZ: 'America/Chicago' }, prompt: 'THE-TASK' });
  expect(turn).toMatchObject({ ending: { kind: 'no-capacity', resetsAt: (reset + 37) * 1000 }, tokens: answers(0) });
  expect(turn.reader.answered()).toBe(false);
  await place.turn(resuming(turn.conversation));
  expect(place.requests[1].raw).toContain('THE-TASK');
});

it("sees under a ChatGPT login that credits are paying, and takes no limit from the model's words", async () => {
  const credits = { 'x-codex-credits-has-credits': 'true', 'x-codex-credits-unlimited': 'false' };
  const at = (percent: number) => ({
    text: 'You’ve hit your usage limit. Try again at 12:55 PM.',
    headers: { ...credits, ...windowHeaders('primary', percent, inHours(1)) },
  });
  const place = await codexWorkplace([at(99), at(100)], { login: 'chatgpt' });
  expect(await place.turn()).toMatchObject({ ending: { kind: 'finished' }, usage: { overage: false } });
  expect(await place.turn()).toMatchObject({ ending: { kind: 'finished' }, usage: { overage: true } });
});

it.each([
  [
    { status: 429, error: { type: 'insufficient_quota' } },
    { kind: 'needs-person', code: 'credit' },
  ],
  [
    { status: 401, error: { message: 'No' } },
    { kind: 'needs-person', code: 'login' },
  ],
  [
    { status: 404, error: { code: 'model_not_found', message: 'No' } },
    { kind: 'needs-person', code: 'model' },
  ],
  [{ status: 429, error: { type: 'rate_limit_error' } }, { kind: 'throttled' }],
  [{ status: 502, error: {} }, { kind: 'throttled' }],
  [{ status: 503, error: { code: 'server_is_overloaded' } }, { kind: 'throttled' }],
  [{ error: { code: 'context_length_exceeded' } }, { kind: 'failed', resumable: false }],
])('ends a turn that meets %j as %j', async (reply, ending) => {
  expect((await (await codexWorkplace([reply, reply])).turn()).ending).toMatchObject(ending);
});

it('tells a lost network, a lost conversation and a lost program apart', async () => {
  const place = await codexWorkplace([]);
  await place.close();
  expect((await place.turn()).ending).toMatchObject({ kind: 'no-capacity', resetsAt: null });
  expect(await place.turn(resuming('11111111-1111-4111-8111-111111111111'))).toMatchObject({
    ending: { kind: 'conversation-gone' },
    conversation: null,
  });
  expect((await place.turn({ agent: { driver: 'codex', command: ['no-codex'] } })).ending).toMatchObject({
    kind: 'failed',
    message: expect.stringContaining('no-codex ENOENT'),
  });
});

it('keeps the tokens and the conversation of a turn that is stopped', async () => {
  const place = await codexWorkplace([{ shell: 'echo FIRST' }, { stall: true }, DONE]);
  const { dir, finish } = await place.start();
  await until('the second request', () => place.requests.length === 2);
  await stopJob(dir);
  const stopped = await finish();
  expect(stopped).toMatchObject({ ending: { kind: 'interrupted' }, tokens: answers(1) });
  expect((await place.turn(resuming(stopped.conversation))).ending.kind).toBe('finished');
  expect(place.requests[2].raw).toContain('FIRST');
});

describe('the hooks', () => {
  const WRITES = [{ shell: 'touch a' }, adding('b'), { code: 'await tools.exec_command({cmd: "touch c"});' }, DONE];
  const made = (tree: string) => ['a', 'b', 'c'].filter((name) => existsSync(join(tree, name)));

  it('refuse by every route, though the person trusts a repository whose config turns hooks off', async () => {
    const place = await codexWorkplace([...WRITES, ...WRITES]);
    const mine = join(place.home, '.codex/config.toml');
    write(mine, `${readFileSync(mine, 'utf8')}\n[projects."${place.tree}"]\ntrust_level = "trusted"\n`);
    write(join(place.tree, '.codex/config.toml'), '[features]\nhooks = false\n');

    const { events } = await place.turn({ hooks: REFUSING });
    expect(made(place.tree)).toEqual([]);
    expect(events).toContainEqual({ kind: 'notice', text: expect.stringMatching(/^Refused: not here/) });
    expect(place.requests[1].raw).toContain('not here');

    await place.turn();
    expect(made(place.tree)).toEqual(['a', 'b', 'c']);
  });

  it('refuse when the guard is missing, leave no terminal to type into, and send the agent back to work', async () => {
    const place = await codexWorkplace([
      { shell: 'touch a' },
      { shell: 'touch b', options: { tty: true } },
      DONE,
      DONE,
    ]);
    const guard = ['sh', '-c', 'if grep -q "touch a"; then exec /no/guard; fi'];
    const turnEnd = ['sh', '-c', 'mkdir once 2>/dev/null || exit 0; echo "it is missing" >&2; exit 2'];

    const { events, ending } = await place.turn({ hooks: { guard, turnEnd } });

    expect(made(place.tree)).toEqual([]);
    expect(place.requests[2].raw).toContain('TTY execution is disabled');
    expect(ending.kind).toBe('finished');
    expect(events).toContainEqual({ kind: 'notice', text: 'Sent back to work: it is missing' });
    expect(place.requests[3].raw).toContain('it is missing');
  });

  it('are missed when a wrapper drops them', async () => {
    const place = await codexWorkplace([DONE]);
    const wrapper =
      'for a; do shift; [ "$a" = --dangerously-bypass-hook-trust ] || set -- "$@" "$a"; done; exec codex "$@"';
    const turn = await place.turn({ agent: { driver: 'codex', command: ['sh', '-c', wrapper, 'sh'] } });
    expect(turn.reader.unguarded()).toBe(true);
    expect(turn.ending).toMatchObject({ kind: 'needs-person', code: 'guard' });
  });
});

it("uses the person's provider, and keeps its secrets off the command line", async () => {
  const place = await codexWorkplace([DONE]);
  write(
    join(place.home, '.codex/config.toml'),
    `model_provider = "my.gateway"\n[analytics]\nenabled = false\n[model_providers."my.gateway"]\nname = "Mine"\nbase_url = "${place.url}/v1"
experimental_bearer_token = "dummy-one"\nhttp_headers = { "X-Team" = "dummy-two" }`,
  );
  const { spec } = await place.turn();
  expect(place.requests[0].headers).toMatchObject({ authorization: 'Bearer dummy-one', 'x-team': 'dummy-two' });
  expect(spec.argv.join(' ')).toContain('X-Team');
  expect(spec.argv.join(' ')).not.toContain('dummy-');
});
