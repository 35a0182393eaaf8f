import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readTextIfExists } from '../../../../src/platform/files/files.js';
import { stopJob } from '../../../../src/platform/jobs/index.js';
import { usageLimit } from '../../../support/claude.js';
import { DONE, bash } from '../../replies.js';
import { claudeWorkplace, write } from '../../turns.js';

/** What the CLI charges for one scripted answer from Sonnet. */
const ANSWER_USD = 0.003;

async function untilPrinted(file: string, text: string) {
  while (!(await readTextIfExists(file))?.includes(text)) await sleep(50);
}

describe('the real Claude Code on a scripted model', () => {
  it('writes in the worktree and the outputs, reads anywhere, and leaves any other write to the guard', async () => {
    const writing = (path: () => string) => () => ({ tool: 'Write', input: { file_path: path(), content: 'new' } });
    const place = await claudeWorkplace([
      writing(() => join(place.tree, 'a.txt')),
      ({ prompt }) => ({ tool: 'Write', input: { file_path: /Write (.*)\.$/m.exec(prompt)![1], content: 'new' } }),
      () => ({ tool: 'Read', input: { file_path: elsewhere } }),
      () => ({ tool: 'Grep', input: { pattern: 'far', path: elsewhere, output_mode: 'content' } }),
      () => bash(`cat ${elsewhere} && node -p 40+2`),
      writing(() => join(place.root, 'stray.txt')),
      DONE,
    ]);
    const elsewhere = write(join(place.root, 'elsewhere/diff.txt'), 'far away\n');
    const summary = join(place.outputs, 'summary.md');

    const guard = ['sh', '-c', '! grep -q stray.txt || exit 2'];
    const turn = await place.turn({ prompt: `Write ${summary}.`, hooks: { guard, turnEnd: ['true'] } });

    expect(turn).toMatchObject({ ending: { kind: 'finished' }, costUsd: 0.021, conversation: expect.any(String) });
    expect([join(place.tree, 'a.txt'), summary].map((file) => readFileSync(file, 'utf8'))).toEqual(['new', 'new']);
    expect(existsSync(join(place.root, 'stray.txt'))).toBe(false);
    const results = turn.events.filter((event) => event.kind === 'result');
    expect(results.map(({ failed }) => failed)).toEqual([false, false, false, false, false, true]);
    for (const { text } of results.slice(2, 5)) expect(text).toContain('far away');
    expect(turn.events).toContainEqual({ kind: 'action', tool: 'Write', detail: summary });
    expect(turn.events).toContainEqual({ kind: 'action', tool: 'Bash', detail: `cat ${elsewhere} && node -p 40+2` });
    expect(turn.events.at(-1)).toEqual({ kind: 'said', text: 'Done.' });
  });

  it('takes a prompt of more than 128 KiB, and has a final line that only the result matches', async () => {
    const place = await claudeWorkplace([{ tool: 'Bash', input: { type: 'result', command: 'true' } }, DONE]);
    const prompt = `${'All work and no play. '.repeat(10_000)}The end.`;

    const { ending, spec, stdout } = await place.turn({ prompt });

    expect(ending).toEqual({ kind: 'finished' });
    expect(place.requests[0].prompt).toContain(prompt);
    const lines = stdout.trim().split('\n');
    expect(lines.filter((line) => line.includes('"type":"result"')).length).toBeGreaterThan(1);
    expect(lines.filter((line) => new RegExp(spec.finalLine!.pattern).test(line))).toEqual([lines.at(-1)]);
  });

  it('stops at a usage limit, even on its first request, then resumes with every flag and charges only the new part', async () => {
    const resetsAt = Math.floor(Date.now() / 1000) + 3600;
    const script = [usageLimit(resetsAt), bash('echo before'), usageLimit(resetsAt), bash('touch after'), DONE];
    const place = await claudeWorkplace(script, 'subscriber');
    const first = await place.turn();
    const goOn = (countedUsd: number) =>
      place.turn({ conversation: { id: first.conversation!, resume: true, countedUsd }, effort: 'xhigh' });

    const second = await goOn(0);
    expect([first.reader.answered(), second.reader.answered()]).toEqual([false, true]);
    expect(second).toMatchObject({
      ending: { kind: 'no-capacity', resetsAt: resetsAt * 1000 },
      costUsd: ANSWER_USD,
      usage: { windows: [{ name: 'five_hour', used: 1, resetsAt: resetsAt * 1000 }], overage: false },
    });

    const third = await goOn(ANSWER_USD);
    expect(third).toMatchObject({ ending: { kind: 'finished' }, conversation: first.conversation, costUsd: 0.006 });
    expect(place.requests[3].raw).toContain('echo before');
    expect(place.requests[3].body.output_config?.effort).toBe('xhigh');
    expect(existsSync(join(place.tree, 'after'))).toBe(true);
  });

  it('charges a turn that we stop for what it had spent', async () => {
    const place = await claudeWorkplace([bash('echo yes > begun; sleep 600')]);
    const running = await place.start();
    await untilPrinted(join(place.tree, 'begun'), 'yes');
    await stopJob(running.dir);
    const turn = await running.finish();
    expect(turn).toMatchObject({ ending: { kind: 'interrupted', lost: false }, conversation: expect.any(String) });
    // On a slow machine the stop gets as far as SIGTERM, after which the CLI reports nothing.
    expect(turn.costUsd).toBe(turn.stdout.includes('total_cost_usd') ? ANSWER_USD : null);
  });

  it('charges the next turn for one that got SIGTERM and reported nothing', async () => {
    const place = await claudeWorkplace([bash('echo one'), bash('kill -TERM "$CLAUDE_PID"; sleep 600'), DONE]);
    const first = await place.turn();
    expect(first).toMatchObject({ ending: { kind: 'failed', resumable: true }, costUsd: null });

    const second = await place.turn({ conversation: { id: first.conversation!, resume: true, countedUsd: 0 } });
    expect(second).toMatchObject({ ending: { kind: 'finished' }, costUsd: 0.009 });
  });

  it('stops itself at the dollar cap', async () => {
    const place = await claudeWorkplace([{ ...bash('true'), times: 20 }]);
    expect(await place.turn({ maxCostUsd: 0.005 })).toMatchObject({ ending: { kind: 'over-budget' }, costUsd: 0.006 });
  });

  it('prints while an answer is still arriving, so that a long one does not look idle', async () => {
    const place = await claudeWorkplace([{ text: 'Still thinking', stall: true }]);
    const running = await place.start();
    await untilPrinted(running.stdoutFile, 'content_block_start');
    await stopJob(running.dir);
    const { reader, ending } = await running.finish();
    expect(reader.answered()).toBe(true);
    expect(ending).toEqual({ kind: 'interrupted', lost: false });
  });
});
