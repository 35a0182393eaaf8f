import { addressOf } from './live.js';
import type { VNode } from 'preact';
import {
  describeBefore,
  describeCheck,
  describeSide,
  describeTest,
  type CheckSide,
  type ComparedCheck,
} from '../../gates/proof.js';
import type { Report } from '../../reporting/report/schema.js';
import type { RunDetail } from '../api.js';
import { Badge, Empty, Section, Words, type Tone } from './parts.js';

const GATES: Record<string, Tone> = { green: 'good', red: 'bad', unproven: 'warn' };

const Criterion = ({ of }: { of: Report['criteria'][number] }): VNode => (
  <li class="entry criterion">
    <span class="ordinal">{of.criterion}</span>
    <div>
      <div class="between">
        <h3>{of.text}</h3>
        <Badge tone={of.proof === 'proven' ? 'good' : of.proof ? 'warn' : 'quiet'}>{of.proof ?? 'no proof'}</Badge>
      </div>
      {of.note && <p class="muted">{of.note}</p>}
      {of.tests.map((test) => (
        <p key={describeTest(test)} class="test">
          <code>{describeTest(test)}</code>
          <span class="muted">
            <b>{describeBefore(test)}</b> without the change, <b>{test.after}</b> with it
          </span>
        </p>
      ))}
      {of.met !== null && (
        <p class="muted">
          <b class={of.met ? undefined : 'bad'}>The verifier finds it {of.met ? 'met' : 'not met'}.</b> {of.evidence}
        </p>
      )}
    </div>
  </li>
);

function Side({ title, of, runKey }: { title: string; of: CheckSide; runKey: string }): VNode {
  const address = of.screenshot && addressOf(`runs/${runKey}/screenshots/${of.screenshot}`);
  return (
    <div class="stack">
      <p class="muted">
        <b>{describeSide(of)}</b> {title}
      </p>
      {address && (
        <a href={address} target="_blank" rel="noreferrer">
          <img src={address} loading="lazy" alt={`Screenshot ${title}`} />
        </a>
      )}
      <pre tabIndex={0}>{of.output}</pre>
    </div>
  );
}

const Check = ({ of, runKey }: { of: ComparedCheck; runKey: string }): VNode => (
  <li class="entry stack">
    <div class="between">
      <h3>{of.name}</h3>
      <Badge tone={!of.after.passed ? 'bad' : of.before.passed ? 'quiet' : 'good'}>{describeCheck(of)}</Badge>
    </div>
    <div class="shots sides">
      <Side title="without the change" of={of.before} runKey={runKey} />
      <Side title="with the change" of={of.after} runKey={runKey} />
    </div>
  </li>
);

const Required = ({ attempt, issues }: NonNullable<RunDetail['failed']>): VNode => (
  <>
    <p class="muted">This is attempt {attempt}, which did not pass. The gates have judged none since.</p>
    {issues.length > 0 && (
      <Section title="What the verifier requires" count={issues.length}>
        <ol class="card">
          {issues.map(({ location, problem, required }) => (
            <li class="entry">
              <h3>{location}</h3>
              <p class="prose">
                <Words text={problem} />
              </p>
              <p class="prose">
                <b>Required:</b> <Words text={required} />
              </p>
            </li>
          ))}
        </ol>
      </Section>
    )}
  </>
);

const isRed = ({ status }: RunDetail['gates'][number]): number => Number(status === 'red');

const Gates = ({ gates }: Pick<RunDetail, 'gates'>): VNode => (
  <Section title="Gates">
    {gates.length === 0 ? (
      <p class="card entry muted">The gates (automatic checks) have not run on this attempt yet.</p>
    ) : (
      <ul class="card">
        {gates
          .toSorted((a, b) => isRed(b) - isRed(a))
          .map(({ gate, status, summary, evidence }) => (
            <li key={gate} class="entry pair">
              <b>{gate}</b>
              <div>
                <p>
                  <Words text={summary} />
                </p>
                {status !== 'green' && evidence.length > 0 && <pre tabIndex={0}>{evidence.join('\n')}</pre>}
              </div>
              <Badge tone={GATES[status] ?? 'quiet'}>{status}</Badge>
            </li>
          ))}
      </ul>
    )}
  </Section>
);

export function ProofTab({ run: { key, report, gates, failed } }: { run: RunDetail }): VNode {
  if (!report) return <Empty title="The run’s plan cannot be read">Its criteria are in the plan.</Empty>;
  return (
    <>
      {failed && <Required {...failed} />}
      {failed && <Gates gates={gates} />}
      <Section title="Criteria" count={report.criteria.length}>
        <ol class="card">
          {report.criteria.map((criterion) => (
            <Criterion key={criterion.criterion} of={criterion} />
          ))}
        </ol>
      </Section>
      {report.checks && report.checks.length > 0 && (
        <Section title="Checks on the app" count={report.checks.length}>
          <ol class="card">
            {report.checks.map((check) => (
              <Check of={check} runKey={key} />
            ))}
          </ol>
        </Section>
      )}
      {!failed && <Gates gates={gates} />}
    </>
  );
}
