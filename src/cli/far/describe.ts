import { isPooled } from '../../core/pool/names.js';
import { CURE_LEAD } from '../../core/proof.js';
import { costFields, describeCost } from '../../core/run/status.js';
import { oneLine } from '../../core/text.js';
import { describeTime, facts, indent } from '../runs/describe.js';
import type { StatusJson } from '../runs/status-json.js';
import type { Sighting } from './line.js';

/** It has no folder on this machine. `host` is the worker of a run in the pool. */
export type FarJson = Omit<StatusJson, 'project'> & { project: null; host: string | null };

const needsPerson = ({ status, until }: Sighting): boolean =>
  status === 'escalated' || status === 'waiting' || (status === 'paused' && until === null);

function commandFor(run: Sighting): string {
  const { status, isOpen, workflowId } = run;
  if (status === 'completed' && isPooled(workflowId)) return 'git fetch';
  if (!isOpen) return isPooled(workflowId) ? `storyrun run --pool ${run.id}` : `storyrun status ${workflowId}`;
  return `storyrun ${status === 'waiting' ? 'approve' : needsPerson(run) ? 'resume' : 'wait'} ${nameOf(run)}`;
}

export const farJson = (run: Sighting): FarJson => ({
  id: run.id,
  title: run.title,
  project: null,
  status: run.status,
  stage: run.stage,
  attempt: run.attempt,
  branch: run.branch,
  commit: run.commit,
  worktree: null,
  reason: run.reason && { code: run.reason.code, message: run.reason.message },
  resumes_at: run.until ? new Date(run.until).toISOString() : null,
  ...costFields(run.cost),
  workflow_id: run.workflowId,
  ui_url: run.uiUrl,
  needs_person: needsPerson(run),
  next_command: commandFor(run),
  seconds_left: null,
  host: run.host ?? null,
});

/** What a command on this machine calls it. */
export const nameOf = ({ id, workflowId }: Sighting): string => (isPooled(workflowId) ? id : workflowId);

function adviceFor(run: Sighting): string {
  const [name, inPool] = [nameOf(run), isPooled(run.workflowId)];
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
    return `${run.until ? `It goes on by itself; ${resume} tries now.` : `${resume} goes on.`}${edits}`;
  }
  if (run.reason?.code === 'no_worker')
    return `It starts once a worker is up whose pool.yaml lists this repository. \`storyrun cancel ${name}\` takes it back.`;
  if (run.status !== 'escalated') return `\`storyrun wait ${name}\` follows it.`;
  return inPool
    ? `\`storyrun logs ${name}\` and \`storyrun diff ${name}\` show what it did. Push what it needs to the story, the config or its branch, or mend its worker. Then ${resume}.`
    : `Mend that on its own machine, or \`storyrun steer ${name} TEXT\`. Then ${resume}.`;
}

export function describeFar(run: Sighting): string {
  const { id, status, stage, reason, branch, commit } = run;
  return [
    `${id} is ${status}${stage ? ` at ${stage}` : ''}: ${reason?.message ?? oneLine(run.title)}`,
    run.stopping ? 'It is stopping.' : '',
    indent(reason?.details ?? ''),
    reason?.cure ? `${CURE_LEAD}\n\n${reason.cure.trimEnd()}` : '',
    facts(
      ['Goes on', run.until ? describeTime(run.until) : null],
      ['Branch', commit && `${branch} at ${commit.slice(0, 8)}`],
      ['Worker', run.host],
      ['Cost', describeCost(run.cost)],
      ['Temporal', run.uiUrl],
    ),
    adviceFor(run),
  ]
    .filter(Boolean)
    .join('\n\n');
}
