import type { VNode } from 'preact';
import type { Point, ReviewedCriterion } from '../../reporting/review/review.js';
import type { RunDetail } from '../api.js';
import { Badge, Fold, Notice, Rendered, Section, WEIGHT_TONES, Words } from './parts.js';

/** A point of the review, which the diff shows too. */
export const PointText = ({ of: { label, weight, message, answer } }: { of: Point }): VNode => (
  <>
    <p class="prose">
      <Badge tone={WEIGHT_TONES[weight]} icon={weight === 'grave' ? 'warn' : undefined}>
        {weight === 'grave' ? `Grave: ${label.toLowerCase()}` : label}
      </Badge>{' '}
      <Words text={message} />
    </p>
    {answer && (
      <p class="prose muted">
        <b>Verifier:</b> <Words text={answer} />
      </p>
    )}
  </>
);

const Criterion = ({ of: { criterion, text, proof, isProven, tests } }: { of: ReviewedCriterion }): VNode => (
  <li class="entry criterion">
    <span class="ordinal">{criterion}</span>
    <div>
      <div class="between wraps">
        <p class="prose">
          <Words text={text} />
        </p>
        <Badge tone={isProven ? 'good' : 'warn'}>{proof}</Badge>
      </div>
      {tests.map(({ file, titles }) => (
        <p key={file} class="muted">
          <code>{file}</code> {titles.join('; ')}
        </p>
      ))}
    </div>
  </li>
);

export function ReviewTab({ run: { review, key, status } }: { run: RunDetail }): VNode {
  if (review === null || typeof review === 'string')
    return (
      <Notice tone="bad" title="The review cannot be read">
        <p>{review}</p>
      </Notice>
    );
  const { headline, asked, done, points, criteria, details } = review;
  const isCurrent = status === 'completed';
  return (
    <>
      {!isCurrent && (
        <Notice tone="warn" title="It is being worked on again, so this is the review of its last delivery." />
      )}
      <p>{headline}</p>
      <div class="halves">
        <Section title="What was asked">
          <div class="card entry">
            {asked.map((markdown) => (
              <Rendered markdown={markdown} />
            ))}
          </div>
        </Section>
        <Section title="What was done">
          <div class="card entry">
            {done.map(({ by, text }) => (
              <div>
                <h3 class="meta">{by}</h3>
                <Rendered markdown={text} />
              </div>
            ))}
          </div>
        </Section>
      </div>
      <Section title="What needs your eye" count={points.length}>
        <ul class="card">
          {points.length === 0 && <li class="entry muted">Nothing was flagged.</li>}
          {points.map((point, at) => (
            <li class="entry point">
              <div class="stack">
                <PointText of={point} />
              </div>
              {point.path && isCurrent && (
                <a class="link path" href={`#/runs/${key}/diff/${at}`}>
                  {point.path}
                  {point.line && `:${point.line}`}
                </a>
              )}
            </li>
          ))}
        </ul>
      </Section>
      <Section title="Criteria" count={criteria.length}>
        <ol class="card">
          {criteria.map((criterion) => (
            <Criterion key={criterion.criterion} of={criterion} />
          ))}
        </ol>
      </Section>
      <Fold title="Evidence, gates, attempts and cost">
        {details.map(({ title, items }) => (
          <div key={title} class="stack detail">
            <h3>{title}</h3>
            {items.map((item) =>
              typeof item === 'string' ? (
                <p class="prose">
                  <Words text={item} />
                </p>
              ) : (
                <Rendered markdown={item} />
              ),
            )}
          </div>
        ))}
      </Fold>
    </>
  );
}
