import type { VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { shellQuote } from '../../platform/text.js';
import type { DiffFile, DiffLine, LinePlace, RunDetail } from '../api.js';
import { isSameLine, placeOf } from '../lines.js';
import { Comment, CommentForm, nameOf } from './comments.js';
import { DiffPoint, type NumberedPoint } from './diff-points.js';
import { Command, Icon } from './parts.js';
import { useStored } from './stored.js';

const SIGNS = { added: '+', removed: '−', same: '', hunk: '' };
const STEPS: Record<string, number> = { ArrowDown: 1, ArrowUp: -1 };

export const Counts = ({ files }: { files: DiffFile[] }): VNode => (
  <span class="counts">
    <span class="good">+{files.reduce((sum, { added }) => sum + added, 0)}</span>
    <span class="bad">−{files.reduce((sum, { removed }) => sum + removed, 0)}</span>
  </span>
);

interface FileProps {
  file: DiffFile;
  run: RunDetail;
  takesComments: boolean;
  points: NumberedPoint[];
}

const isAt = (point: NumberedPoint, line: DiffLine): boolean => line.new !== undefined && point.line === line.new;

/** Tab stops once in each file, and the arrow keys go from line to line. */
function moveByArrow(event: KeyboardEvent): void {
  const step = STEPS[event.key];
  const numbers = [...(event.currentTarget as Element).querySelectorAll<HTMLElement>('.line > button')];
  const at = numbers.indexOf(event.target as HTMLElement);
  if (!step || at < 0) return;
  event.preventDefault();
  numbers[at + step]?.focus();
}

function Lines({ file, run, takesComments, points }: FileProps): VNode {
  const [edited, setEdited] = useStored<LinePlace | null>(`edited ${run.key} ${file.path}`, null);
  const lines = useRef<HTMLDivElement>(null);
  const first = file.lines.find(({ kind }) => kind !== 'hunk');
  function close(): void {
    lines.current?.querySelector<HTMLElement>('[aria-expanded="true"]')?.focus();
    setEdited(null);
  }
  return (
    <div ref={lines} class="lines" onKeyDown={moveByArrow}>
      {file.lines.map((line) => {
        const place = placeOf(file.path, line);
        const isEdited = takesComments && edited !== null && isSameLine(edited, place);
        const comment = run.comments.find((one) => isSameLine(one, place));
        const own = points.filter((point) => isAt(point, line));
        const numbers = (
          <>
            <span>{line.old}</span>
            <span>{line.new}</span>
          </>
        );
        return (
          <>
            <div class={`line ${line.kind}`}>
              {takesComments && line.kind !== 'hunk' ? (
                <button
                  type="button"
                  class="numbers"
                  tabIndex={line === first ? 0 : -1}
                  aria-label={`Comment on ${nameOf(place)}`}
                  aria-expanded={isEdited}
                  onClick={() => setEdited(isEdited ? null : place)}
                >
                  {numbers}
                </button>
              ) : (
                <span class="numbers">{numbers}</span>
              )}
              <span class="sign">{SIGNS[line.kind]}</span>
              <span>{line.text}</span>
            </div>
            {(isEdited || comment || own.length > 0) && (
              <div class="at-line stack">
                {own.map((point) => (
                  <DiffPoint key={point.at} of={point} />
                ))}
                {isEdited && <CommentForm runKey={run.key} place={place} text={comment?.text} onClose={close} />}
                {!isEdited && comment && <Comment of={comment} runKey={takesComments ? run.key : undefined} />}
              </div>
            )}
          </>
        );
      })}
    </div>
  );
}

function whyNoLines({ kind, omitted, mode, lines }: DiffFile): string | null {
  if (omitted) return omitted === 'binary' ? 'A binary file.' : 'Too long to show here:';
  if (lines.length > 0) return null;
  return kind === 'added' || kind === 'deleted' ? 'An empty file.' : mode ? null : 'Its text is unchanged.';
}

export function File(props: FileProps): VNode {
  const { file, run, points } = props;
  const away = points.filter((point) => !file.lines.some((line) => isAt(point, line)));
  const notes = [file.mode, whyNoLines(file)].filter(Boolean).join(' ');
  return (
    <details class="card file" open>
      <summary>
        <Icon name="fold" />
        <span class="path">{file.oldPath ? `${file.oldPath} → ${file.path}` : file.path}</span>
        {file.kind !== 'modified' && <span class="tag">{file.kind}</span>}
        <Counts files={[file]} />
      </summary>
      {notes && (
        <p class="meta foot">
          {notes}{' '}
          {file.omitted === 'large' && (
            <Command text={`storyrun diff ${run.id} -- ${shellQuote(file.path)}`} cd={run.cd} />
          )}
        </p>
      )}
      {away.length > 0 && (
        <div class="at-line stack">
          {away.map((point) => (
            <DiffPoint key={point.at} of={point} isAway />
          ))}
        </div>
      )}
      <Lines {...props} />
    </details>
  );
}
