import { listPaths } from '../platform/text.js';
import type { RunEvent } from '../run/state/events.js';
import type { RunState } from '../run/state/state.js';
import type { LogLine } from '../run/view/log-line.js';

export function narrateRefresh(before: RunState, event: RunEvent, after: RunState): LogLine[] {
  const line = (message: string, tone?: LogLine['tone']): LogLine[] => [{ event: event.type, message, tone }];
  if (event.type === 'refresh' && before.completed) return line(`Refreshing ${after.branch}`);
  if (event.type === 'moved') {
    const onto = `Moved onto ${event.move.to.slice(0, 8)}`;
    return event.unresolved.length > 0
      ? line(`${onto}, with conflicts in ${listPaths(event.unresolved)}`, 'warn')
      : line(`${onto}, with no conflict`, 'good');
  }
  if (event.type === 'moved-back') return line(`${event.why} ${after.branch} stays as it was delivered`, 'warn');
  if (event.type === 'delivered' && before.refresh?.move)
    return line(`The old tip is kept as ${before.refresh.move.ref}`);
  return [];
}
