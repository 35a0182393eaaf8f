import type { VNode } from 'preact';
import { describeBefore, describeTest } from '../../gates/proof.js';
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

export function ProofTab({ run: { report, gates, attention } }: { run: RunDetail }): VNode {
  if (!report) return <Empty title="The run’s plan cannot be read">Its criteria are in the plan.</Empty>;
  return (
    <>
      {attention.length > 0 && (
        <Section title="Needs your eye" count={attention.length}>
          <ul class="card">
            {attention.map(({ title, message }) => (
              <li key={title + message} class="entry pair">
                <b>{title}</b>
                <p>
                  <Words text={message} />
                </p>
              </li>
            ))}
          </ul>
        </Section>
      )}
      <Section title="Criteria" count={report.criteria.length}>
        <ol class="card">
          {report.criteria.map((criterion) => (
            <Criterion key={criterion.criterion} of={criterion} />
          ))}
        </ol>
      </Section>
      <Section title="Gates">
        {gates.length === 0 ? (
          <p class="card entry muted">The gates (automatic checks) have not run on this attempt yet.</p>
        ) : (
          <ul class="card">
            {gates.map(({ gate, status, summary, evidence }) => (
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
    </>
  );
}
