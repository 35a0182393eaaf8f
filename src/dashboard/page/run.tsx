import type { VNode } from 'preact';
import { CURE_LEAD } from '../../gates/proof.js';
import { formatDuration } from '../../platform/text.js';
import type { RunDetail } from '../api.js';
import { DiffTab } from './diff.js';
import { FindingsTab } from './findings.js';
import { useLive } from './live.js';
import { LogTab } from './log.js';
import {
  Command,
  Countdown,
  Facts,
  Loaded,
  Notice,
  OutwardLink,
  StatusBadge,
  TONES,
  Words,
  costText,
  timeText,
} from './parts.js';
import { ProofTab } from './proof.js';
import { Progress, PullRequest, TimeLeft } from './runs.js';
import { SprintsTab } from './sprints.js';
import { TimelineTab } from './timeline.js';

const TABS = {
  timeline: { label: 'Timeline', Tab: TimelineTab, kinds: ['story', 'build', 'task'] },
  sprints: { label: 'Sprints', Tab: SprintsTab, kinds: ['build'] },
  log: { label: 'Log', Tab: LogTab, kinds: ['story', 'build', 'task'] },
  diff: { label: 'Diff', Tab: DiffTab, kinds: ['story', 'build'] },
  proof: { label: 'Proof', Tab: ProofTab, kinds: ['story'] },
  findings: { label: 'Findings', Tab: FindingsTab, kinds: ['story', 'task'] },
};

function Hold({ run }: { run: RunDetail }): VNode | null {
  if (!run.hold) return null;
  const { details, cure, advice } = run.hold;
  return (
    <Notice tone={TONES[run.status]} title={<Words text={run.reason ?? ''} />}>
      {details.length > 0 && <pre tabIndex={0}>{details.join('\n')}</pre>}
      {cure && <p>{CURE_LEAD}</p>}
      {cure && <pre tabIndex={0}>{cure}</pre>}
      <p>
        <Words text={advice} />
      </p>
      {run.needsPerson && <Command text={run.command} />}
    </Notice>
  );
}

function Run({ run, tab }: { run: RunDetail; tab?: string }): VNode {
  const tabs = Object.entries(TABS).filter(([, { kinds }]) => kinds.includes(run.kind));
  const [current, { Tab }] = tabs.find(([name]) => name === tab) ?? ['timeline', TABS.timeline];
  const isOpen = run.status !== 'completed' && run.status !== 'cancelled';
  const findings = (run.report?.findings.length ?? 0) + run.patterns.length;
  return (
    <>
      <header class="run-head">
        <p class="meta">
          <span title={run.root}>{run.root.split('/').at(-1)}</span> · {run.id}
          {run.branch && ` · branch ${run.branch}`} · started {timeText(run.startedAt)}
          <PullRequest run={run} />
        </p>
        <div class="heading">
          <h1>{run.title}</h1>
          <StatusBadge run={run} />
          {run.temporalUrl && <OutwardLink url={run.temporalUrl}>Open in Temporal</OutwardLink>}
        </div>
        {run.description && run.description !== run.title && <p class="description">{run.description}</p>}
      </header>
      <Hold run={run} />
      {!run.hold && run.reason && <Notice tone="warn" title={<Words text={run.reason} />} />}
      {run.branchRemark && <Notice tone="warn" title={<Words text={run.branchRemark} />} />}
      {run.flags.map((flag) => (
        <Notice key={flag} tone="warn" title={flag} />
      ))}
      <Facts
        facts={[
          [
            'Stage',
            isOpen && run.stage && (
              <>
                {run.stage}
                <Progress run={run} />
              </>
            ),
          ],
          ['Goes on in', run.resumesAt && !run.stalled && <Countdown to={run.resumesAt} />],
          [isOpen ? 'Attempt' : 'Attempts', (run.kind === 'story' || (isOpen && run.build)) && run.attempt],
          [
            'Sprints passed',
            run.progress.length > 0 &&
              run.build &&
              `${run.progress.filter(({ state }) => state === 'done').length} of ${run.progress.length}`,
          ],
          ['Active time', formatDuration(run.activeMs)],
          ['Time left', isOpen && <TimeLeft run={run} />],
          ['Cost', costText(run.cost)],
          ['Next', !isOpen && !run.hold && <Command text={run.command} />],
        ]}
      />
      <nav class="tabs" aria-label="This run">
        {tabs.map(([name, { label }]) => (
          <a key={name} href={`#/runs/${run.key}/${name}`} aria-current={name === current ? 'page' : undefined}>
            {label}
            {name === 'findings' && findings > 0 && <span class="count">{findings}</span>}
          </a>
        ))}
      </nav>
      <Tab run={run} />
    </>
  );
}

export function RunView({ runKey, tab }: { runKey: string; tab?: string }): VNode {
  return <Loaded live={useLive<RunDetail>(`runs/${runKey}`, 1000)}>{(run) => <Run run={run} tab={tab} />}</Loaded>;
}
