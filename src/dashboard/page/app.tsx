import type { VNode } from 'preact';
import { useEffect, useErrorBoundary, useRef, useState } from 'preact/hooks';
import { plural } from '../../platform/text.js';
import type { Overview } from '../api.js';
import { BacklogView } from './backlog.js';
import { addressOf, useLive, type Failure } from './live.js';
import { pageOf, useKeptFocus, useRoute } from './navigation.js';
import { Command, Empty, Loaded, Moved, Notice, OutwardLink } from './parts.js';
import { RunView } from './run.js';
import { RunsView } from './runs.js';
import { TrendsView } from './trends.js';

const VIEWS = { runs: 'Runs', trends: 'Trends', backlog: 'Backlog' };

const Disconnected = ({ failure }: { failure: Failure }): VNode => (
  <Notice tone="bad" title={failure.status === 401 ? 'This link is out of date' : 'The dashboard has stopped'}>
    <p>What you see is no longer live. Runs go on without it. This command prints a new link:</p>
    <Command text="storyrun ui" />
  </Notice>
);

const EngineDown = ({ stalled }: { stalled: number }): VNode => (
  <Notice tone="warn" title={`The engine is down, so ${plural(stalled, 'run is', 'runs are')} not moving`}>
    <p>Nothing is lost. Each goes on where it was once the engine is back.</p>
    <Command text="storyrun up" />
  </Notice>
);

function Engine({ engine }: { engine: Overview['engine'] }): VNode {
  return (
    <div class="engine">
      <span class={`lamp ${engine.up ? 'good' : 'quiet'}`}>Engine {engine.up ? 'up' : 'down'}</span>
      {engine.temporalUrl && <OutwardLink url={engine.temporalUrl}>Temporal</OutwardLink>}
    </div>
  );
}

/** Trends and a backlog belong to one project. */
function OfProject({ view, chosen, overview }: { view: 'trends' | 'backlog'; chosen?: string; overview: Overview }) {
  const { projects } = overview;
  // The order follows the runs, and the view must not change under the reader.
  const [first, setFirst] = useState(projects[0]?.key);
  if (!first && projects[0]) setFirst(projects[0].key);
  const key = chosen ?? first;
  const View = view === 'trends' ? TrendsView : BacklogView;
  const shown = projects.find((project) => project.key === key);
  return (
    <>
      <div class="heading">
        <h1>{VIEWS[view]}</h1>
        {projects.length === 1 && <span class="muted">{projects[0]?.name}</span>}
        {projects.length > 1 && (
          <label>
            Project
            <select value={key} onChange={({ currentTarget }) => (location.hash = `/${view}/${currentTarget.value}`)}>
              {projects
                .toSorted((a, b) => a.name.localeCompare(b.name))
                .map((project) => (
                  <option key={project.key} value={project.key}>
                    {project.name}
                  </option>
                ))}
            </select>
          </label>
        )}
      </div>
      {shown?.moved && <Moved text={shown.moved} />}
      {shown && <View project={shown} />}
      {!shown && key && <Notice tone="bad" title="This engine has no such project" />}
      {!key && (
        <Empty title="No project yet" command="storyrun demo">
          A project shows here from its first run. The demo costs nothing.
        </Empty>
      )}
    </>
  );
}

function View({ route: [view = 'runs', project, id, tab, anchor], overview }: { route: string[]; overview: Overview }) {
  const [error] = useErrorBoundary() as [unknown, unknown];
  if (error)
    return (
      <Notice tone="bad" title="This view could not be drawn">
        <p>{String(error)}</p>
      </Notice>
    );
  if (view === 'trends' || view === 'backlog') return <OfProject view={view} chosen={project} overview={overview} />;
  if (view === 'runs' && project && id) return <RunView runKey={`${project}/${id}`} tab={tab} anchor={anchor} />;
  return <RunsView overview={overview} />;
}

export function App(): VNode {
  const route = useRoute();
  const live = useLive<Overview>('overview', 2000);
  const { data: overview, failure } = live;
  const main = useRef<HTMLElement>(null);
  const [view = 'runs', project, id] = route;
  useKeptFocus();

  const needy = overview?.runs.filter(({ needsPerson }) => needsPerson).length;
  useEffect(() => {
    document.title = `${needy ? `(${needy}) ` : ''}${id ? `${id} · ` : ''}storyrun`;
  }, [needy, id]);

  const isCutOff = failure && [0, 401].includes(failure.status);
  const stalled = overview?.runs.filter((run) => run.needsEngine).length ?? 0;
  return (
    <div class={isCutOff ? 'cut-off' : undefined}>
      <button type="button" class="skip" onClick={() => main.current?.focus()}>
        Skip to the content
      </button>
      <header class="top">
        <div class="wide">
          <span class="brand">
            <img src={addressOf('../icon.svg')} alt="" />
            <span>storyrun</span>
          </span>
          <nav aria-label="Views">
            {Object.entries(VIEWS).map(([name, label]) => (
              <a
                key={name}
                href={`#/${name}${project && name !== 'runs' ? `/${project}` : ''}`}
                aria-current={name === view ? 'page' : undefined}
              >
                {label}
              </a>
            ))}
          </nav>
          {overview && !isCutOff && <Engine engine={overview.engine} />}
        </div>
      </header>
      <main ref={main} tabIndex={-1} class="wide">
        {isCutOff ? <Disconnected failure={failure} /> : stalled > 0 && <EngineDown stalled={stalled} />}
        <Loaded live={live}>{(data) => <View key={pageOf(route)} route={route} overview={data} />}</Loaded>
      </main>
    </div>
  );
}
