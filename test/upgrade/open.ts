import { provideServerBinary } from '../../src/engine/binary.js';
import { progressOn } from '../../src/engine/progress.js';
import { openRecording } from './recording.js';
import { Scene } from './scene.js';

const scenes: Scene[] = [];
afterAll(() => Promise.all(scenes.map((scene) => scene.remove())), 120_000);

/** A fresh copy of a recording, with its engine down. `more` fills the recording's own placeholders. */
export async function open(name: string, more = {}) {
  const scene = new Scene((await provideServerBinary(process.env, progressOn(process.stderr))).path);
  scenes.push(scene);
  return { scene, answers: openRecording(name, scene, more) as [string[], string][] };
}

/** Today's code says all that the release said, and may say more. Advice and forecasts are free to change. */
export async function expectSameAnswers(scene: Scene, answers: [string[], string][]) {
  // A run that should be moving now needs a person while the engine is down.
  const isMoving = (value) =>
    typeof value?.needs_person === 'boolean' && /^(running|paused|queued)$/.test(value.status);
  const parse = (text: string) =>
    JSON.parse(text, (key, value) =>
      isMoving(value)
        ? { ...value, needs_person: null }
        : key === 'reason' && value?.code
          ? { code: value.code }
          : /^(next|next_at|next_command|seconds_left)$/.test(key)
            ? undefined
            : value,
    );
  expect(answers.length).toBeGreaterThan(0);
  for (const [args, then] of answers) {
    const { stdout } = await scene.exits(0, ...args);
    if (args.includes('--json')) expect({ args, answer: parse(stdout) }).toMatchObject({ args, answer: parse(then) });
    else if (args[0] === 'report') {
      // The stored report is as it was, and is shown as today's review.
      expect(scene.git('show', `story/${args[1]}:.harness/history/${args[1]}/report.md`)).toContain(then.trim());
      const said = then.match(/^# .*|The \w+ is done\.|test\/\S+ shows it\./gm);
      expect(said.length).toBeGreaterThan(2);
      for (const words of said) expect(stdout).toContain(words);
    } else expect({ args, stdout }).toEqual({ args, stdout: then });
  }
}
