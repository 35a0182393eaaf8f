import type { VNode } from 'preact';
import { useEffect, useMemo } from 'preact/hooks';
import { plural } from '../../platform/text.js';
import type { Diff, RunDetail } from '../api.js';
import { Counts, File } from './diff-file.js';
import { DiffPoint, pointsOf } from './diff-points.js';
import { useLive } from './live.js';
import { Command, Empty, Loaded } from './parts.js';

interface DiffProps {
  run: RunDetail;
  /** The number of the review's point to go to. */
  anchor?: string;
}

function Files({ diff: { files, more }, run, anchor }: DiffProps & { diff: Diff }): VNode {
  const takesComments = run.actions.includes('reopen');
  const points = pointsOf(run);
  const elsewhere = points.filter(({ path }) => !files.some((file) => file.path === path));
  // This is cached, since the run is asked for every second and a diff may have thousands of lines.
  const drawn = useMemo(
    () =>
      files.map((file) => (
        <File
          key={file.path}
          {...{ file, run, takesComments }}
          points={points.filter(({ path }) => path === file.path)}
        />
      )),
    [files, run.cd, takesComments, JSON.stringify([run.comments, points])],
  );
  useEffect(() => document.getElementById(`point-${anchor}`)?.focus(), [anchor]);
  if (files.length === 0) return <Empty title="Nothing has changed">Edits show here while the agents make them.</Empty>;
  return (
    <div class="stack">
      <p class="between muted">
        <span>
          {plural(files.length + more, 'file')} changed
          {takesComments && '. Choose a line’s number to comment on it.'}
        </span>
        {more === 0 && <Counts files={files} />}
      </p>
      {drawn}
      {more > 0 && (
        <p class="muted">
          This has {plural(more, 'more file')}: <Command text={`storyrun diff ${run.id}`} cd={run.cd} />
        </p>
      )}
      {elsewhere.length > 0 && <h2>In other files</h2>}
      {elsewhere.map((point) => (
        <DiffPoint key={point.at} of={point} isAway />
      ))}
    </div>
  );
}

export function DiffTab({ run, anchor }: DiffProps): VNode {
  const live = useLive<Diff>(`runs/${run.key}/diff`, run.status === 'running' ? 3000 : 15_000);
  return <Loaded live={live}>{(diff) => <Files diff={diff} run={run} anchor={anchor} />}</Loaded>;
}
