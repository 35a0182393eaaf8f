import type { VNode } from 'preact';
import type { RunDetail } from '../api.js';
import { Empty, Rendered, Section } from './parts.js';

export const SpecTab = ({ run: { description, build } }: { run: RunDetail }): VNode => (
  <>
    {description && (
      <Section title="Goal">
        <div class="card entry">
          <Rendered markdown={description} />
        </div>
      </Section>
    )}
    {build && build.changes.length > 0 && (
      <Section title="Changes that you asked for">
        <ul class="card">
          {build.changes.map((text) => (
            <li class="entry prose">{text}</li>
          ))}
        </ul>
      </Section>
    )}
    {build?.spec ? (
      <Section title="Spec">
        <div class="card entry">
          <Rendered markdown={build.spec} />
        </div>
      </Section>
    ) : (
      <Empty title="No spec">It shows here once a planner has written it.</Empty>
    )}
  </>
);
