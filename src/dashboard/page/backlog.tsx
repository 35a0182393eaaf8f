import type { VNode } from 'preact';
import type { Backlog, Project } from '../api.js';
import { Grades } from './findings.js';
import { useLive } from './live.js';
import { Badge, Command, Empty, Icon, Loaded, Problems, Section, Words } from './parts.js';

const Brief = ({ of, cd }: { of: Backlog['columns'][number]['briefs'][number]; cd: string }): VNode => (
  <details class="card brief">
    <summary>
      <span class="between">
        <b>{of.title}</b>
        <Icon name="fold" />
      </span>
      <Grades of={of} />
      <span class="between meta">
        {of.area} · from {of.run}
        {(of.status === 'pending' || of.status === 'stuck') && (
          <Badge tone={of.status === 'stuck' ? 'bad' : 'quiet'}>{of.status}</Badge>
        )}
      </span>
    </summary>
    <div class="stack">
      <p class="prose">
        <Words text={of.body} />
      </p>
      {of.problem && <p class="bad">{of.problem}</p>}
      <Command text={`storyrun plan --brief ${of.key}`} cd={cd} />
    </div>
  </details>
);

const Board = ({ columns, project: { cd, moved } }: Backlog & { project: Project }): VNode | false =>
  columns.every(({ briefs }) => briefs.length === 0) ? (
    // With the project out of reach, it is not known that the backlog is empty.
    !moved && (
      <Empty title="The backlog is empty" command="storyrun inspect" cd={cd}>
        Findings that a run leaves for later are filed here as backlog items, called briefs. An inspection looks for
        more.
      </Empty>
    )
  ) : (
    <div class="board">
      {columns.map(({ name, briefs }) => (
        <Section key={name} title={name} count={briefs.length}>
          {briefs.map((brief) => (
            <Brief key={brief.key} of={brief} cd={cd} />
          ))}
          {briefs.length === 0 && <p class="none meta">No briefs</p>}
        </Section>
      ))}
    </div>
  );

export const BacklogView = ({ project }: { project: Project }): VNode => (
  <Loaded live={useLive<Backlog>(`projects/${project.key}/backlog`, 5000)}>
    {(backlog) => (
      <>
        <Problems list={backlog.problems} />
        <Board {...backlog} project={project} />
      </>
    )}
  </Loaded>
);
