import type { VNode } from 'preact';
import { plural, roughly } from '../../platform/text.js';
import type { AccountRow, Overview, RunRow } from '../api.js';
import {
  Badge,
  Command,
  Countdown,
  Empty,
  Moved,
  OutwardLink,
  Problems,
  Section,
  StatusBadge,
  TONES,
  Words,
  costText,
  timeText,
} from './parts.js';
import { useStored } from './stored.js';

const FINISHED_AT_FIRST = 20;

const isOver = ({ status }: RunRow): boolean => status === 'completed' || status === 'cancelled';

export function Progress({ run }: { run: RunRow }): VNode {
  const done = run.progress.filter(({ state }) => state === 'done').length;
  const label = `${done} of ${plural(run.progress.length, run.kind === 'build' ? 'sprint' : 'stage')} done`;
  return (
    <span class={`progress ${TONES[run.status]}`} role="img" aria-label={label}>
      {run.progress.map(({ name, state }) => (
        <i class={state} title={name} />
      ))}
    </span>
  );
}

export const PullRequest = ({ run: { pullRequest } }: { run: RunRow }): VNode | null =>
  pullRequest && (
    <>
      {' · '}
      <OutwardLink url={pullRequest.url}>{pullRequest.label}</OutwardLink>
    </>
  );

function Remark({ run }: { run: RunRow }): VNode | null {
  if (run.flags[0]) return <p class="remark flag whole">{run.flags.join(' ')}</p>;
  if (run.branchRemark)
    return (
      <p class="remark flag whole">
        <Words text={run.branchRemark} />
      </p>
    );
  if (run.concern)
    return (
      <p class="remark" title={run.concern.first}>
        <Words text={run.concern.first} />
      </p>
    );
  if (run.resumesAt)
    return (
      <p class="remark" title={run.reason ?? undefined}>
        <span class="flag">
          Goes on in <Countdown to={run.resumesAt} />.{' '}
        </span>
        {run.reason}
      </p>
    );
  const text = isOver(run) && run.outcome !== 'failed' ? null : (run.reason ?? run.doing);
  return text ? (
    <p class="remark">
      <Words text={text} />
    </p>
  ) : null;
}

function RunTable({ runs, names }: { runs: RunRow[]; names: Map<string, string> }): VNode {
  const over = runs.every(isOver);
  return (
    <table class="card runs">
      <thead>
        <tr>
          <th scope="col">Run</th>
          <th scope="col">State</th>
          <th scope="col">{over ? 'Ended' : 'Stage'}</th>
          <th scope="col">{over ? 'Took' : 'Time left'}</th>
          <th scope="col">Cost</th>
          <th scope="col">Temporal</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <tr key={run.key} data-run={run.key}>
            <th scope="row">
              <a class="title" href={`#/runs/${run.key}`}>
                {run.title}
              </a>
              <p class="meta">
                {names.get(run.project)} · {run.id}
                {run.kind === 'story' && run.attempt > 1 && ` · attempt ${run.attempt}`}
                <PullRequest run={run} />
              </p>
              <Remark run={run} />
            </th>
            <td>
              <StatusBadge run={run} />
            </td>
            <td>
              {over ? timeText(run.updatedAt) : (run.stage ?? 'not started')}
              {!over && <Progress run={run} />}
            </td>
            <td data-label={over ? 'of work' : run.leftMs === null ? 'time left' : 'left'}>
              {over ? roughly(run.activeMs) : <TimeLeft run={run} />}
            </td>
            <td>{costText(run.cost)}</td>
            <td>
              {run.temporalUrl && (
                <OutwardLink url={run.temporalUrl}>
                  <span class="unseen">{run.id} in Temporal</span>
                </OutwardLink>
              )}
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}

export const TimeLeft = ({ run: { leftMs } }: { run: RunRow }): VNode =>
  leftMs === null ? (
    <span class="muted" title="This project has too few finished runs like it to say">
      unknown
    </span>
  ) : (
    <>about {roughly(leftMs)}</>
  );

const Needy = ({ run, project }: { run: RunRow; project?: string }): VNode => (
  <li class={`needy ${TONES[run.status]}`} data-run={run.key}>
    <a class="title" href={`#/runs/${run.key}`}>
      {run.title}
    </a>
    <StatusBadge run={run} />
    <p class="meta">
      {[project, run.id, run.stage && `at ${run.stage}`, costText(run.cost), `since ${timeText(run.updatedAt)}`]
        .filter(Boolean)
        .join(' · ')}
    </p>
    <p class="why">
      <Words text={run.reason ?? ''} />
    </p>
    {!run.moved && <Command text={run.command} cd={run.cd} />}
  </li>
);

function Account({ account: { driver, out, windows, overage, waiting } }: { account: AccountRow }): VNode {
  return (
    <li class="card account">
      <div class="between">
        <h3>{driver === 'command' ? 'Agent command' : driver}</h3>
        {out ? (
          <Badge tone="warn" icon="pause">
            out of capacity
          </Badge>
        ) : (
          <Badge tone={overage ? 'warn' : 'good'}>{overage ? 'in overage' : 'available'}</Badge>
        )}
      </div>
      {out && (
        <div class="between">
          <p class="figure">
            <Countdown to={out.until} />
          </p>
          <p class="meta">
            back at {timeText(out.until)}
            {waiting > 0 && ` · ${plural(waiting, 'run waits', 'runs wait')}`}
          </p>
        </div>
      )}
      {out && <p class="meta">{out.message}</p>}
      {windows.map(({ name, used, resetsAt }) => (
        <div key={name} class="window">
          <p class="between meta">
            <span>
              {name.replaceAll('_', ' ')}: {Math.round(used * 100)}% used
            </span>
            <span>
              resets in <Countdown to={resetsAt} />
            </span>
          </p>
          <span class={`meter ${used >= 0.9 ? 'warn' : 'busy'}`}>
            <i style={{ width: `${Math.min(used, 1) * 100}%` }} />
          </span>
        </div>
      ))}
    </li>
  );
}

export function RunsView({ overview: { runs, projects, accounts, problems } }: { overview: Overview }): VNode {
  const [showsAll, setShowsAll] = useStored('shows all', false);
  const names = new Map(projects.map(({ key, name }) => [key, name]));
  const needy = runs.filter(({ needsPerson }) => needsPerson);
  const open = runs.filter((run) => !run.needsPerson && !isOver(run));
  const over = runs.filter((run) => !run.needsPerson && isOver(run));
  return (
    <>
      <div class="heading">
        <h1>Runs</h1>
        {runs.length > 0 && needy.length === 0 && <span class="muted">Nothing needs you</span>}
      </div>
      <Problems list={problems} />
      {projects.map(({ key, moved }) => moved && <Moved key={key} text={moved} />)}
      {runs.length === 0 && (
        <Empty title="No runs yet" command="storyrun demo">
          A run shows here as soon as <code>storyrun run</code> or <code>storyrun build</code> starts it. The demo costs
          nothing.
        </Empty>
      )}
      <div class="lead">
        {needy.length > 0 && (
          <Section title="Needs you" count={needy.length}>
            <ul class="card">
              {needy.map((run) => (
                <Needy key={run.key} run={run} project={names.get(run.project)} />
              ))}
            </ul>
          </Section>
        )}
        {accounts.length > 0 && (
          <Section title="Capacity">
            <ul class="accounts">
              {accounts.map((account) => (
                <Account key={account.key} account={account} />
              ))}
            </ul>
          </Section>
        )}
      </div>
      {open.length > 0 && (
        <Section title="Under way" count={open.length}>
          <RunTable runs={open} names={names} />
        </Section>
      )}
      {over.length > 0 && (
        <Section title="Finished" count={over.length}>
          <RunTable runs={showsAll ? over : over.slice(0, FINISHED_AT_FIRST)} names={names} />
          {over.length > FINISHED_AT_FIRST && (
            <button type="button" class="button" onClick={() => setShowsAll(!showsAll)}>
              {showsAll ? `Show the latest ${FINISHED_AT_FIRST}` : `Show all ${over.length}`}
            </button>
          )}
        </Section>
      )}
    </>
  );
}
