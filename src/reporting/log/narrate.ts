import { formatTokens } from '../../agents/accounts/tokens.js';
import { narrateBuild } from '../../build/narrate.js';
import { describeMutants } from '../../gates/proof.js';
import { formatDuration, listPaths, oneLine, plural } from '../../platform/text.js';
import { isWriter } from '../../project/pipelines/schema.js';
import type { Plan } from '../../project/plan/plan.js';
import { narrateRefresh } from '../../refresh/narrate.js';
import { describeCost } from '../../run/state/cost.js';
import type { RunEvent, TurnEnded } from '../../run/state/events.js';
import type { StrayRecord } from '../../run/state/records.js';
import type { RunState } from '../../run/state/state.js';
import { holdOf } from '../../run/state/status.js';
import { activeWriters } from '../../run/transitions/schedule.js';
import { describeForecast, usualTurn, withUsual } from '../../run/view/estimates.js';
import type { LogLine } from '../../run/view/log-line.js';
import { describeStep } from '../../run/view/step-names.js';
import { pruneIsDue } from '../history/retention.js';
import { narrateFindings } from './narrate-findings.js';

/** Returns the log lines that tell a person what a transition of the run's state means. */
export function narrate(before: RunState, event: RunEvent, after: RunState, plan: Plan): LogLine[] {
  const lines = [
    ...narrateRefresh(before, event, after),
    ...linesFor(event, before, after, plan),
    ...narratePast(event, after, plan),
    ...narrateFindings(before, after, plan.taskRun?.dryRun),
    ...narrateBuild(before.build, after.build),
  ];
  for (const { path, reason, by } of after.widenings.slice(before.widenings.length)) {
    if (by === 'verifier')
      lines.push({
        event: 'scope-widened',
        tone: 'warn',
        message: `The scope now includes ${path}: ${oneLine(reason)}`,
      });
  }
  for (const { stage, reason } of after.retries.slice(before.retries.length)) {
    lines.push({
      event: 'retry',
      tone: 'warn',
      stage,
      message: `Retry ${after.used.retries} of ${plan.config.max_retries}. The work goes back to the ${stage}: ${reason}`,
    });
  }
  for (const { stage } of after.stageChecks?.sentBack.slice(before.stageChecks?.sentBack.length) ?? [])
    lines.push({
      event: 'sent-back',
      tone: 'warn',
      stage,
      message: `The ${stage} is sent back to fix it. This spends no retry`,
    });
  if (after.survivorsTurn && !before.survivorsTurn) {
    const { stage } = after.survivorsTurn;
    lines.push({
      event: 'survivors',
      stage,
      message: `The ${stage} is shown the mutants that no test caught. This spends no retry`,
    });
  }
  for (const step of after.steps.filter(({ id }) => !before.steps.some((old) => old.id === id))) {
    lines.push({
      event: `${step.kind}-started`,
      step: step.id,
      stage: 'stage' in step ? step.stage : undefined,
      message: withUsual(
        describeStep(step, after.attempt),
        step.kind === 'turn' && !step.resumes ? usualTurn(after, step.stage)?.ms : undefined,
      ),
    });
  }
  const hold = holdOf(after);
  if (hold && hold.code !== holdOf(before)?.code) {
    const until = hold.until ? ` until ${new Date(hold.until).toISOString()}` : '';
    const word = {
      queued: 'Queued',
      paused: 'Paused',
      waiting: 'Waiting',
      escalated: 'Escalated',
      cancelled: 'Stopped',
    }[hold.status];
    lines.push({
      event: hold.status,
      tone: hold.status === 'escalated' ? 'bad' : 'warn',
      message: `${word}${until}: ${oneLine(hold.message, 600)}`,
    });
  }
  return lines;
}

function narratePast({ past }: RunEvent, { kind }: RunState, { config }: Plan): LogLine[] {
  const lines: LogLine[] =
    past && kind === 'story' ? [{ event: 'forecast', message: describeForecast(past.usual) }] : [];
  if (past?.expired && config.history_retention_days !== undefined)
    lines.push({ event: 'prune-due', tone: 'warn', message: pruneIsDue(past.expired, config.history_retention_days) });
  return lines;
}

function linesFor(event: RunEvent, before: RunState, after: RunState, plan: Plan): LogLine[] {
  const line = (message: string, tone?: LogLine['tone']): LogLine => ({
    event: event.type,
    message,
    tone,
    step: 'step' in event ? event.step : undefined,
  });
  switch (event.type) {
    case 'start': {
      if (before.revision > 0) return [];
      if (after.counter === before.counter) return [];
      if (plan.taskRun) return [line(`${after.id} reads commit ${after.base.slice(0, 8)}`)];
      const active = activeWriters(after, plan);
      const skipped = plan.pipeline.stages.filter(
        (stage) => isWriter(stage) && !stage.resolves && !active.includes(stage),
      );
      return [
        line(
          `${after.id} starts from ${after.baseRef} (${after.base.slice(0, 8)}) on the ${plan.pipeline.name} pipeline`,
        ),
        ...skipped.map(({ name }) => ({
          event: 'stage-skipped',
          stage: name,
          message: `The ${name} is skipped: the story's scope leaves it nothing to write`,
        })),
      ];
    }
    case 'resume':
      return before.hold
        ? [
            ...(before.hold.status === 'queued' ? [] : [line('Resumed by a person')]),
            ...(after.plan === event.plan ? event.changes : []).map((change) => line(`Taken up: ${change}`)),
          ]
        : [];
    case 'approve':
      return before.hold?.status === 'waiting'
        ? [line(event.changes ? `The person asks for changes: ${oneLine(event.changes)}` : 'Approved by a person')]
        : [];
    case 'reopen':
      return before.completed
        ? [line(`Reopened${event.stage ? ` at the ${event.stage}` : ''}: ${oneLine(event.note)}`)]
        : [];
    case 'steer':
      return [line(`${before.completed ? 'Too late for the run' : 'The person says'}: ${oneLine(event.text)}`)];
    case 'pause':
      return after.steps.length > 0 ? [line(event.now ? 'Pausing now' : 'Pausing when the running step ends')] : [];
    case 'wake':
      return [line('Woken by a signal')];
    case 'time-up':
    case 'capacity-back':
      return [line(event.type === 'time-up' ? 'The pause is over' : 'Capacity is back')];
    case 'prepared':
      return [
        ...describeNewBase(before, after).map((message) => line(message)),
        ...(event.edited.length > 0 ? [line(`Taken up: a person's changes to ${listPaths(event.edited)}`)] : []),
      ];
    case 'baselined':
      return [line(event.baseline.summary, event.baseline.status === 'green' ? 'good' : 'warn')];
    case 'turn-ended': {
      const stage = after.turns.at(-1)?.stage;
      const [what, tone] = describeTurn(event);
      const { costUsd: usd, estimated, tokens } = event.report;
      const unpriced = tokens ? formatTokens(tokens) : 'cost unknown';
      const cost = usd === null ? unpriced : describeCost({ usd, complete: !estimated, estimated });
      return [
        { ...line(`The ${stage} ${what} (${formatDuration(event.activeMs)}, ${cost})`, tone), stage },
        ...(event.undone ?? []).map((stray) => line(describeStray(stray), 'warn')),
      ];
    }
    case 'joined':
    case 'confined':
      return event.strays.map((stray) => line(describeStray(stray), 'warn'));
    case 'stage-checked':
      return event.failures.map(({ summary, files }) =>
        line(`${summary}${files.length > 0 ? ` It names ${listPaths(files)}` : ''}`, 'warn'),
      );
    case 'checked':
    case 'gated':
      return [
        ...event.proof.gates.map(({ gate, status, summary }) =>
          line(
            `The ${gate} gate is ${status}: ${summary}`,
            ({ green: 'good', red: 'bad', unproven: 'warn' } as const)[status],
          ),
        ),
        ...(event.proof.mutants ? [{ event: 'mutants', message: describeMutants(event.proof.mutants) }] : []),
      ];
    case 'finished':
      return [{ ...line('Completed', 'good'), event: 'completed' }];
    case 'delivered':
      return [{ ...line(`Completed: ${after.branch} is at ${event.commit.slice(0, 8)}`, 'good'), event: 'completed' }];
    default:
      return [];
  }
}

function describeNewBase(before: RunState, { base, baseRef, dependencies = [] }: RunState): string[] {
  if (base === before.base) return [];
  const branches = dependencies.filter(({ merged }) => !merged).map(({ branch }) => branch);
  const at = base.slice(0, 8);
  return [branches.length > 0 ? `Built on ${listPaths(branches)} (${at})` : `Taken up: ${baseRef} is now at ${at}`];
}

const MOST_FINDINGS_NAMED = 3;

/** Names findings by title, since one gets its id only when it is recorded, and some are never recorded. */
function describeFindings(findings: { title: string }[]): string {
  const titles = findings.slice(0, MOST_FINDINGS_NAMED).map(({ title }) => `"${oneLine(title, 80)}"`);
  const rest = findings.length > titles.length ? ` and ${findings.length - titles.length} more` : '';
  return `${plural(findings.length, 'finding')}${titles.length > 0 ? `: ${titles.join(', ')}${rest}` : ''}`;
}

function describeTurn({ report: { ending }, outputs, changes }: TurnEnded): [string, LogLine['tone']] {
  if (ending.kind === 'failed') return [`failed: ${oneLine(ending.message)}`, 'bad'];
  if (outputs?.kind === 'invalid') return [`left unusable outputs: ${oneLine(outputs.problems.join('; '))}`, 'bad'];
  if (outputs?.kind === 'blocked') return ['asked for a person', 'warn'];
  if (outputs?.verdict)
    return [`says: ${outputs.verdict.status}`, outputs.verdict.status === 'passed' ? 'good' : 'warn'];
  if (outputs?.inspection) return [`reports ${describeFindings(outputs.inspection.findings)}`, 'good'];
  if (outputs?.analysis) return [`names ${plural(outputs.analysis.patterns.length, 'pattern')}`, 'good'];
  if (outputs?.review) return outputs.review.agreed ? ['agrees', 'good'] : ['objects', 'warn'];
  if (outputs?.spec || outputs?.contract || outputs?.scorecard) return ['finished', 'good'];
  if (outputs?.ruling) return [`says: ${outputs.ruling.ruling}`, 'warn'];
  if (outputs) return [`finished, with ${plural(changes.length, 'file')} changed`, 'good'];
  const words: Record<string, string> = {
    'no-capacity': 'found no capacity',
    throttled: 'was throttled',
    'conversation-gone': 'could not resume its conversation',
  };
  return [words[ending.kind] ?? 'was interrupted', 'warn'];
}

export function describeStray({ stage, paths, outcome, reason, owner }: StrayRecord): string {
  const result = {
    undone: 'was undone',
    kept: 'stays, as a changed expectation',
    'handed-over': `was undone and given to the ${owner}`,
    referred: 'was undone and put to the verifier',
    'put-back': 'was put back when the scope was widened',
  }[outcome];
  return `The ${stage}'s edit to ${listPaths(paths)} ${result}: ${reason}`;
}
