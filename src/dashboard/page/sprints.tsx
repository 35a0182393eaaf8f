import type { VNode } from 'preact';
import type { RunDetail, SprintView } from '../api.js';
import { ScoreChart } from './charts.js';
import { addressOf } from './live.js';
import { Badge, Empty, Icon, Words, type Tone } from './parts.js';

const TONES: Record<SprintView['status'], Tone> = {
  planned: 'quiet',
  'under-way': 'busy',
  passed: 'good',
  failed: 'bad',
};

interface AttemptProps {
  of: SprintView['attempts'][number];
  pass: number | null;
  runKey: string;
}

function Attempt({ of, pass, runKey }: AttemptProps): VNode {
  const { number, start, checks, result, unproven, warnings, screenshots } = of;
  const scores = Object.entries(result?.scores ?? {});
  return (
    <li class="entry attempt">
      <div class="stack">
        <h3>
          Attempt {number}
          {start === 'pivot' && ', started over'}{' '}
          {result && (
            <Badge tone={result.passed ? 'good' : result.scores ? 'warn' : 'bad'}>
              {result.passed ? 'passed' : result.scores ? 'fell short' : 'failed'}
            </Badge>
          )}
        </h3>
        {scores.length > 0 && (
          <p class="tags">
            {scores.map(([name, score]) => (
              <span class={`tag ${score < (pass ?? 0) ? 'bad' : ''}`}>
                {name.replaceAll('_', ' ')} <b>{score}</b>
              </span>
            ))}
          </p>
        )}
        {checks.length > 0 && (
          <ul class="checks">
            {checks.map(({ name, passed, passedBefore }) => (
              <li>
                <span class={passed ? 'good' : 'bad'} role="img" aria-label={passed ? 'Passed' : 'Failed'}>
                  <Icon name={passed ? 'good' : 'bad'} />
                </span>
                <p>
                  {name}
                  {passedBefore !== undefined && (
                    <span class="muted"> ({passedBefore ? 'also passes' : 'fails'} on the sprint's start)</span>
                  )}
                </p>
              </li>
            ))}
          </ul>
        )}
        {unproven.map(({ gate, summary }) => (
          <p class="prose">
            <Badge tone="warn">unproven</Badge> {gate}: {summary}
          </p>
        ))}
        {warnings.map(({ warning, answer }) => (
          <p class="prose">
            <Badge tone="warn">warning</Badge> {warning}{' '}
            <span class="muted">{answer === null ? 'No judge has answered it.' : `Answer: ${answer}`}</span>
          </p>
        ))}
        {result?.feedback.map((text) => (
          <p class="prose muted feedback" tabIndex={text.length > 400 ? 0 : undefined}>
            {text}
          </p>
        ))}
      </div>
      <div class="shots">
        {screenshots.map(({ path, caption }) => {
          const address = addressOf(`runs/${runKey}/screenshots/${path}`);
          return (
            <a key={path} class="meta" href={address} target="_blank" rel="noreferrer">
              <img src={address} loading="lazy" alt={`Screenshot of attempt ${number}`} />
              {caption}
            </a>
          );
        })}
      </div>
    </li>
  );
}

export function SprintsTab({ run: { build, key } }: { run: RunDetail }): VNode {
  if (!build?.sprints.length) return <Empty title="No sprints yet">They show here once the planner has a spec.</Empty>;
  return (
    <>
      {build.sprints.map((sprint) => (
        <section key={sprint.number} aria-label={`Sprint ${sprint.number}`}>
          <h2>
            Sprint {sprint.number}: {sprint.title}{' '}
            <Badge tone={TONES[sprint.status]}>{sprint.status.replace('-', ' ')}</Badge>
          </h2>
          <div class="card">
            <div class="entry attempt">
              <div class="stack">
                {sprint.objective && <p>{sprint.objective}</p>}
                <ol class="numbered muted">
                  {sprint.criteria.map((text) => (
                    <li>
                      <Words text={text} />
                    </li>
                  ))}
                </ol>
              </div>
              <ScoreChart attempts={sprint.attempts} pass={build.passScore} />
            </div>
            <ol>
              {sprint.attempts.map((attempt) => (
                <Attempt key={attempt.number} of={attempt} pass={build.passScore} runKey={key} />
              ))}
            </ol>
          </div>
        </section>
      ))}
    </>
  );
}
