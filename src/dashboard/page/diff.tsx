import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { plural, shellQuote } from '../../platform/text.js';
import type { Diff, DiffFile, RunDetail } from '../api.js';
import { useLive } from './live.js';
import { Empty, Icon, Loaded } from './parts.js';

const SIGNS = { added: '+', removed: '−', same: '', hunk: '' };

const Counts = ({ files }: { files: DiffFile[] }): VNode => (
  <span class="counts">
    <span class="good">+{files.reduce((sum, { added }) => sum + added, 0)}</span>
    <span class="bad">−{files.reduce((sum, { removed }) => sum + removed, 0)}</span>
  </span>
);

const File = ({ file, id }: { file: DiffFile; id: string }): VNode => (
  <details class="card file" open>
    <summary>
      <Icon name="fold" />
      <span class="path">{file.oldPath ? `${file.oldPath} → ${file.path}` : file.path}</span>
      {file.kind !== 'modified' && <span class="tag">{file.kind}</span>}
      <Counts files={[file]} />
    </summary>
    {file.omitted === 'binary' && <p class="meta foot">A binary file.</p>}
    {file.omitted === 'large' && (
      <p class="meta foot">
        Too long to show here: <code>{`storyrun diff ${id} ${shellQuote(file.path)}`}</code>
      </p>
    )}
    <div class="lines">
      {file.lines.map((line) => (
        <div class={line.kind}>
          <span>{line.old}</span>
          <span>{line.new}</span>
          <span>{SIGNS[line.kind]}</span>
          <span>{line.text}</span>
        </div>
      ))}
    </div>
  </details>
);

function Files({ diff, id }: { diff: Diff; id: string }): VNode {
  const { files, more } = diff;
  // This is cached, since the page is redrawn every second and a diff may have thousands of lines.
  const drawn = useMemo(() => files.map((file) => <File key={file.path} file={file} id={id} />), [files, id]);
  if (files.length === 0) return <Empty title="Nothing has changed">Edits show here while the agents make them.</Empty>;
  return (
    <div class="stack">
      <p class="between muted">
        {plural(files.length + more, 'file')} changed
        {more === 0 && <Counts files={files} />}
      </p>
      {drawn}
      {more > 0 && (
        <p class="muted">
          <code>storyrun diff {id}</code> has {plural(more, 'more file')}.
        </p>
      )}
    </div>
  );
}

export function DiffTab({ run }: { run: RunDetail }): VNode {
  const live = useLive<Diff>(`runs/${run.key}/diff`, run.status === 'running' ? 3000 : 15_000);
  return <Loaded live={live}>{(diff) => <Files diff={diff} id={run.id} />}</Loaded>;
}
