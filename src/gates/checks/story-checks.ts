import { plural } from '../../platform/text.js';
import { runAppChecks, type RanCheck } from '../app/index.js';
import type { TestedChange } from '../diff/read-change.js';
import { gateResult } from '../evidence.js';
import type { Findings } from '../gate.js';
import type { CheckSide, ComparedCheck } from '../proof.js';

const KEPT_START = 800;
const KEPT_END = 400;
const EVIDENCE_LINES = 24;

/** The proof is stored in the run's state, so it keeps only the start and the end of a long output. */
function shorten(output: string): string {
  if (output.length <= KEPT_START + KEPT_END) return output;
  // A browser check lists every step, and the one that failed comes last.
  const text = output.replace(/^\{.*\} ok\n/gm, '');
  return text.length <= KEPT_START + KEPT_END ? text : `${text.slice(0, KEPT_START)}\n…\n${text.slice(-KEPT_END)}`;
}

function evidenceOf(failed: ComparedCheck[]): string[] {
  const most = Math.max(Math.floor(EVIDENCE_LINES / failed.length) - 2, 0);
  return failed.flatMap(({ name, after: { output, screenshot } }) => {
    const lines = output.split('\n').filter((line) => line.trim());
    // The reason stands at the end of a request's output, and in the middle of a browser check's.
    const reason = lines.findIndex((line) => /^\{.*\} FAILED: /.test(line));
    const from = reason >= 0 ? reason : Math.max(lines.length - most, 0);
    return [`Failed: ${name}`, ...lines.slice(from, from + most), ...(screenshot ? [`Screenshot: ${screenshot}`] : [])];
  });
}

/** Runs the story's own checks on the candidate and on the base. Undefined if the story has none. */
export async function judgeStoryChecks({
  context,
  base,
  candidate,
  settings: { app, checks = [] },
}: TestedChange): Promise<Findings | undefined> {
  if (checks.length === 0) return undefined;
  const runOn = (commit: string, label: string, where: string): ReturnType<typeof runAppChecks> =>
    runAppChecks(context, { label, note: `Running the story's checks ${where}`, commit, app, checks });
  const after = await runOn(candidate, 'story-checks', 'with the change');
  const before = after.environment ? after : await runOn(base, 'story-checks-base', 'on the base');
  const { environment } = before;
  if (environment) return { gate: gateResult('checks', 'red', environment), environment };

  const sideOf = ({ passed, output, screenshots }: RanCheck): CheckSide => ({
    passed,
    output: shorten(context.mask?.text(output) ?? output),
    screenshot: screenshots[0] ?? null,
  });
  const compared = after.results.map((result, at): ComparedCheck => {
    const { name, kind } = result;
    return { name, kind, before: sideOf(before.results[at]!), after: sideOf(result) };
  });
  const failed = compared.filter((check) => !check.after.passed);
  const all = plural(compared.length, 'check');
  if (failed.length > 0) {
    const summary = `${failed.length} of the story's ${all} failed.`;
    return { gate: gateResult('checks', 'red', summary, { evidence: evidenceOf(failed) }), checks: compared };
  }
  const old = compared.filter((check) => check.before.passed).length;
  const onBase =
    old === 0
      ? ', and failed on the base.'
      : `. ${old} passed on the base too, and so ${old === 1 ? 'proves' : 'prove'} nothing new.`;
  return { gate: gateResult('checks', 'green', `The story's ${all} passed${onBase}`), checks: compared };
}
