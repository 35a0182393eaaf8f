import { CURE_LEAD } from '../../gates/proof.js';
import { oneLine, roughly } from '../../platform/text.js';
import { isLimit } from '../../run/limits/batch.js';
import { costIn, describeCost } from '../../run/state/cost.js';
import { describeTime, facts, indent } from '../../run/view/describe.js';
import type { StatusJson } from '../../run/view/status-json.js';
import { isPooled } from '../names.js';
import type { RemoteSummary } from './connection.js';

/** A remote run has no folder on this machine. `host` is the worker of a run in the pool. */
export type RemoteJson = Omit<StatusJson, 'project'> & { project: null; host: string | null };

function commandFor(run: RemoteSummary): string {
  const { id, status, isOpen, workflow_id, next_command } = run;
  if (isOpen) return `${next_command.slice(0, -id.length)}${nameOf(run)}`;
  if (!isPooled(workflow_id)) return `storyrun status ${workflow_id}`;
  return status === 'completed' ? 'git fetch' : `storyrun run --pool ${id}`;
}

export function remoteJson(run: RemoteSummary): RemoteJson {
  const { format, baseRef, revision, updatedAt, leastSecondsLeft, steps, stopping, answers, ...shown } = run;
  const { needs, news, patienceMs, execution, startedAt, isOpen, isWaiting, uiUrl, host = null, ...summary } = shown;
  const reason = run.reason && { code: run.reason.code, message: run.reason.message };
  return { ...summary, project: null, worktree: null, reason, next_command: commandFor(run), ui_url: uiUrl, host };
}

/** The name by which commands on this machine refer to the run. */
export const nameOf = ({ id, workflow_id }: RemoteSummary): string => (isPooled(workflow_id) ? id : workflow_id);

function adviceFor(run: RemoteSummary): string {
  const [name, inPool] = [nameOf(run), isPooled(run.workflow_id)];
  const resume = `\`storyrun resume ${name}\``;
  if (run.status === 'completed')
    return inPool
      ? `Review it with \`storyrun report ${name}\` and \`storyrun diff ${name}\`. \`git fetch\` brings ${run.branch}.`
      : 'Its branch is on its own machine.';
  if (!run.isOpen)
    return inPool
      ? `\`storyrun run --pool ${name}\` starts it again.`
      : `\`storyrun run ${run.id}\` on its own machine goes on.`;
  if (run.status === 'waiting') return `\`storyrun approve ${name}\` accepts it as it stands.`;
  if (run.status === 'paused') {
    const edits = inPool ? ` To take up edits that you have pushed: \`storyrun run --pool ${name}\`.` : '';
    return `${run.resumes_at ? `It goes on by itself; ${resume} tries now.` : `${resume} goes on.`}${edits}`;
  }
  if (run.reason?.code === 'no_worker')
    return `It starts once a worker is up whose pool.yaml lists this repository. \`storyrun cancel ${name}\` takes it back.`;
  if (run.reason?.code === 'scheduled')
    return `\`storyrun run --pool ${name}\` starts it now, and \`storyrun cancel ${name}\` takes it back.`;
  if (isLimit(run.reason?.code) && inPool)
    return `${resume} goes on without the batch's limits; \`storyrun run --pool\` takes new ones. Nothing is lost.`;
  if (run.status !== 'escalated') return `\`storyrun wait ${name}\` follows it.`;
  return inPool
    ? `\`storyrun logs ${name}\` and \`storyrun diff ${name}\` show what it did. Push what it needs to the story, the config or its branch, or fix its worker. Then ${resume}.`
    : `Fix that on its own machine, or \`storyrun steer ${name} TEXT\`. Then ${resume}.`;
}

export function describeRemote(run: RemoteSummary): string {
  const { id, status, stage, reason, branch, commit } = run;
  // The last refusal is shown, since the sender may have stopped waiting before a worker read the request.
  const last = !run.isOpen && reason?.code !== 'refused' ? run.answers?.at(-1) : undefined;
  return [
    `${id} is ${status}${stage ? ` at ${stage}` : ''}: ${reason?.message ?? oneLine(run.title)}`,
    run.stopping ? 'It is stopping.' : '',
    last?.refusal && !last.isNeedless ? `Its last request was refused. ${last.refusal}` : '',
    indent(reason?.details ?? ''),
    reason?.cure ? `${CURE_LEAD}\n\n${reason.cure.trimEnd()}` : '',
    facts(
      ['Phase', run.phase && `${run.phase}${run.sprint ? `, in sprint ${run.sprint}` : ''}`],
      ['Time left', run.seconds_left !== null && `about ${roughly(run.seconds_left * 1000)}`],
      ['Goes on', run.resumes_at && describeTime(Date.parse(run.resumes_at))],
      ['Branch', commit && `${branch} at ${commit.slice(0, 8)}`],
      ['Worker', run.host],
      ['Cost', describeCost(costIn(run))],
      ['Temporal', run.uiUrl],
    ),
    adviceFor(run),
  ]
    .filter(Boolean)
    .join('\n\n');
}
