import type { VNode } from 'preact';
import { formatDuration } from '../../platform/text.js';
import type { RunDetail } from '../api.js';
import { DiffTab } from './diff.js';
import { FindingsTab } from './findings.js';
import { useLive } from './live.js';
import { LogTab } from './log.js';
import { Next } from './next.js';
import {
  Countdown,
  Facts,
  Fold,
  Loaded,
  Moved,
  Notice,
  OutwardLink,
  Rendered,
  StatusBadge,
  Words,
  costText,
  timeText,
} from './parts.js';
import { ProofTab } from './proof.js';
import { ReviewTab } from './review.js';
import { Progress, PullRequest, TimeLeft } from './runs.js';
import { SpecTab } from './spec.js';
import { SprintsTab } from './sprints.js';
import { TimelineTab } from './timeline.js';

const TABS = {
  review: { label: 'Review', Tab: ReviewTab, kinds: ['story'] },
  timeline: { label: 'Timeline', Tab: TimelineTab, kinds: ['story', 'build', 'task'] },
  spec: { label: 'Spec', Tab: SpecTab, kinds: ['build'] },
  sprints: { label: 'Sprints', Tab: SprintsTab, kinds: ['build'] },
  log: { label: 'Log', Tab: LogTab, kinds: ['story', 'build', 'task'] },
  diff: { label: 'Diff', Tab: DiffTab, kinds: ['story', 'build'] },
  proof: { label: 'Proof', Tab: ProofTab, kinds: ['story'] },
  findings: { label: 'Findings', Tab: FindingsTab, kinds: ['story', 'task'] },
};

function Summary({ run }: { run: RunDetail }): VNode {
  const isOpen = run.status !== 'completed' && run.status !== 'cancelled';
  return (
    <>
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
        ]}
      />
      {run.description && !run.build && (
        <Fold title="What was asked">
          <Rendered markdown={run.description} />
        </Fold>
      )}
    </>
  );
}

/** A completed story's review has its description, attempts and cost, each in its place. */
const isReviewed = ({ status, review }: RunDetail): boolean => status === 'completed' && review !== null;

const firstTab = (run: RunDetail): keyof typeof TABS =>
  isReviewed(run) ? 'review' : run.build?.isSpecWaiting ? 'spec' : 'timeline';

interface Place {
  tab?: string;
  anchor?: string;
}

function Run({ run, tab, anchor }: Place & { run: RunDetail }): VNode {
  const tabs = Object.entries(TABS).filter(
    ([name, { kinds }]) => kinds.includes(run.kind) && (name !== 'review' || run.review),
  );
  const [current, { Tab }] = tabs.find(([name]) => name === tab) ?? [firstTab(run), TABS[firstTab(run)]];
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
      </header>
      {run.moved && <Moved text={run.moved} />}
      {!run.hold && run.reason && <Notice tone="warn" title={<Words text={run.reason} />} />}
      {run.flags.map((flag) => (
        <Notice key={flag} tone="warn" title={flag} />
      ))}
      <Next run={run} />
      {!isReviewed(run) && <Summary run={run} />}
      <nav class="tabs" aria-label="This run">
        {tabs.map(([name, { label }]) => (
          <a key={name} href={`#/runs/${run.key}/${name}`} aria-current={name === current ? 'page' : undefined}>
            {label}
            {name === 'findings' && findings > 0 && <span class="count">{findings}</span>}
          </a>
        ))}
      </nav>
      <Tab run={run} anchor={anchor} />
    </>
  );
}

export function RunView({ runKey, ...place }: Place & { runKey: string }): VNode {
  return <Loaded live={useLive<RunDetail>(`runs/${runKey}`, 1000)}>{(run) => <Run run={run} {...place} />}</Loaded>;
}
