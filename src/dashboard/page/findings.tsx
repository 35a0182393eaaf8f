import type { VNode } from 'preact';
import { CHOICE_RESULTS, type ReportedChoice } from '../../reporting/report/choices.js';
import type { ReportedFinding } from '../../reporting/report/findings.js';
import { leadOf } from '../../reporting/report/proposals.js';
import type { RunDetail } from '../api.js';
import { Badge, Empty, Section, Words } from './parts.js';

export const Grades = ({ of }: { of: Pick<ReportedFinding, 'category' | 'severity' | 'confidence'> }): VNode => (
  <span class="tags">
    <span class={`tag ${of.severity === 3 ? 'bad' : ''}`}>severity {of.severity}</span>
    <span class="tag">{of.category}</span>
    <span class="tag">{of.confidence} confidence</span>
  </span>
);

const Finding = ({ of }: { of: ReportedFinding }): VNode => (
  <li class="entry">
    <div class="between">
      <h3>{of.title}</h3>
      <Badge tone={of.end === 'repaired' ? 'good' : of.end ? 'quiet' : 'warn'}>{of.end ?? 'open'}</Badge>
    </div>
    <p class="prose">
      <Words text={of.body} />
    </p>
    <p class="tags">
      <Grades of={of} />
      {of.paths.map(({ path }) => (
        <code>{path}</code>
      ))}
    </p>
    <p class="meta">
      {of.id}, from the {of.by} in attempt {of.attempt}
      {of.end && `: ${of.outcome}`}. {of.note}
    </p>
  </li>
);

const Choice = ({ of }: { of: ReportedChoice }): VNode => (
  <li class="entry">
    <div class="between">
      <h3>{of.decision}</h3>
      <Badge tone={of.fate === 'made' ? 'warn' : 'quiet'}>{CHOICE_RESULTS[of.fate].toLowerCase()}</Badge>
    </div>
    <p class="prose">{of.reasoning}</p>
    {of.precedent && (
      <p class="muted">
        <code>{of.precedent.path}</code> {of.precedent.found ? 'says' : 'was cited, but does not say'}{' '}
        <q>{of.precedent.quote}</q>
      </p>
    )}
    <p class="meta">
      For {of.finding}, with {of.confidence} confidence. The cost of a mistake is {of.cost_of_mistake}. {of.if_wrong}{' '}
      {of.note}
    </p>
  </li>
);

const Recurring = ({ of }: { of: RunDetail['patterns'][number] }): VNode => (
  <li class="entry">
    <div class="between">
      <h3>{of.title}</h3>
      <span class="tag">{of.confidence} confidence</span>
    </div>
    <p class="prose">
      <Words text={of.explanation} />
    </p>
    <p class="meta">Seen in {of.runs.join(', ')}</p>
    {of.proposals.map(({ target, path, change }) => (
      <>
        <p class="muted">{leadOf(target, path)}</p>
        <pre tabIndex={0}>{change}</pre>
      </>
    ))}
  </li>
);

export function FindingsTab({ run: { report, patterns } }: { run: RunDetail }): VNode {
  if (patterns.length > 0)
    return (
      <Section title="Patterns" count={patterns.length}>
        <ul class="card">
          {patterns.map((pattern) => (
            <Recurring of={pattern} />
          ))}
        </ul>
      </Section>
    );
  if (!report)
    return <Empty title="The run’s plan cannot be read">Its findings are in the record’s ledger.json.</Empty>;
  const { findings, choices, rulings, retries } = report;
  const decisions = choices.length + rulings.length + retries.length;
  if (findings.length + decisions === 0)
    return (
      <Empty title="No findings and no decisions">
        What the inspector and the verifier notice shows here, with each retry, design choice and ruling.
      </Empty>
    );
  return (
    <>
      {findings.length > 0 && (
        <Section title="Findings" count={findings.length}>
          <ul class="card">
            {findings.map((finding) => (
              <Finding key={finding.id} of={finding} />
            ))}
          </ul>
        </Section>
      )}
      {decisions > 0 && (
        <Section title="Decisions" count={decisions}>
          <ul class="card">
            {choices.map((choice) => (
              <Choice of={choice} />
            ))}
            {rulings.map(({ subject, ruling, reason, objection, by, attempt }) => (
              <li class="entry">
                <div class="between">
                  <h3>{subject}</h3>
                  <Badge tone={ruling === 'upheld' ? 'quiet' : 'warn'}>{ruling}</Badge>
                </div>
                <p class="prose">{reason}</p>
                <p class="meta">
                  The adjudicator, in attempt {attempt}.{objection && ` The ${by} had objected: ${objection}`}
                </p>
              </li>
            ))}
            {retries.map(({ attempt, stage, reason }) => (
              <li class="entry">
                <div class="between">
                  <h3>
                    Attempt {attempt} went back to the {stage}
                  </h3>
                  <Badge tone="quiet">retried</Badge>
                </div>
                <p class="prose">{reason}</p>
              </li>
            ))}
          </ul>
        </Section>
      )}
    </>
  );
}
