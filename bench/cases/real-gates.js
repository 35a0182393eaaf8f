// The gates of this build and of another, on the latest fixes of winstonjs/logform, whose test script builds first.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { figure, s } from '../measure.js';
import { BIN, Scene, writeAll } from '../scene.js';

const FIXES = ['7a35d25', 'dd8c54b', 'a3388f0'];
const REPORT = '--reporter xunit --reporter-option output=junit.xml';

// These are the commands that `init` finds. The dependencies are copied, so that no registry is timed.
const CONFIG = {
  test_command: `npm run build && npx nyc mocha test/*.test.js ${REPORT}`,
  test_selection_command: `npm run build && npx mocha ${REPORT} {file}`,
  test_report: 'junit.xml',
  check_commands: ['npm run lint'],
  build_state: ['node_modules'],
  tests_dir: 'test/',
  max_retries: 0,
  // Today's default, which 0.1.0 has to be asked for.
  sandbox: 'bubblewrap',
};

const AGENT = `out=$STORYRUN_OUTPUTS
case $STORYRUN_STAGE in
  implementer) echo "$0" | base64 -d | tar -xzm; echo Done. >"$out/summary.md" ;;
  tester) echo "$1" | base64 -d | tar -xzm; echo '{"covers": [{"criterion": 1, "files": ["'"$2"'"]}]}' >"$out/tests.json" ;;
  documenter) echo Done. >"$out/summary.md" ;;
  inspector) echo '{"findings": []}' >"$out/findings.json" ;;
  verifier) echo '{"status": "passed", "criteria": [{"criterion": 1, "met": true, "evidence": "Its test passes."}]}' >"$out/verdict.json" ;;
esac`;

/** The seconds from the gates' start to their last result, in a story that repeats `fix`. */
function gateSeconds({ folder, env }, bin, clone, fix) {
  const root = join(folder, fix);
  const run = (program, ...args) => execFileSync(program, args, { cwd: root, env, encoding: 'utf8', stdio: 'pipe' });
  execFileSync('git', ['clone', '--quiet', clone, root], { env });
  run('git', 'reset', '--quiet', '--hard', `${fix}^`);
  run('cp', '-al', join(clone, 'node_modules'), '.');
  const [source, test] = [':!test', 'test'].map((paths) =>
    run('git', 'diff', '--name-only', `${fix}^`, fix, paths).trim(),
  );
  const packed = (path) =>
    execFileSync('git', ['archive', '--format=tgz', fix, path], { cwd: root }).toString('base64');
  const command = ['sh', '-c', AGENT, packed(source), packed(test), test];
  writeAll(root, {
    '.harness/config.yaml': JSON.stringify({ ...CONFIG, agent: { driver: 'command', command } }),
    '.harness/stories/fix.yaml': JSON.stringify({
      story: { id: 'fix', title: fix },
      acceptance_criteria: ['It is fixed'],
    }),
  });
  run('git', 'add', '.harness');
  run('git', 'commit', '--quiet', '--message', 'Add the story');
  run(process.execPath, bin, 'run', 'fix');

  const lines = readFileSync(join(root, '.harness/runs/fix/events.jsonl'), 'utf8').trim().split('\n');
  const events = lines.map((line) => JSON.parse(line));
  const timeOf = (event) => new Date(event.time) / 1000;
  const start = events.find(({ message }) => message.startsWith('Run the gates'));
  return timeOf(events.findLast(({ message }) => /^(The \S+ gate|Gate \S+) is/.test(message))) - timeOf(start);
}

export async function realGates(scene) {
  const { BENCH_LOGFORM, BENCH_RELEASE } = process.env;
  if (!BENCH_LOGFORM || !BENCH_RELEASE)
    throw new Error(
      'Set BENCH_LOGFORM to a clone of logform and BENCH_RELEASE to one of storyrun, each after `npm ci`.',
    );
  const other = new Scene(scene.env.STORYRUN_TEMPORAL_BIN, resolve(BENCH_RELEASE, 'bin/storyrun.js'));
  try {
    const clone = resolve(BENCH_LOGFORM);
    const pairs = FIXES.map((fix) => [gateSeconds(scene, BIN, clone, fix), gateSeconds(other, other.bin, clone, fix)]);
    const [ours, theirs] = [0, 1].map((side) => pairs.reduce((sum, pair) => sum + pair[side], 0));
    const detail = pairs.map((pair) => pair.map(s).join(' against ')).join('; ');
    return [figure('The gates on logform', ours / theirs, 0.5, 'times those of the other build', detail)];
  } finally {
    await other.remove();
  }
}
