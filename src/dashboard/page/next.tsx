import type { VNode } from 'preact';
import { CURE_LEAD } from '../../gates/proof.js';
import type { RunDetail } from '../api.js';
import { Actions } from './actions.js';
import { Command, Words, toneOf } from './parts.js';

/** Why the run has stopped and what to do about it come first, so that no long text pushes them off the screen. */
export function Next({ run }: { run: RunDetail }): VNode {
  const { hold, reason, status, next } = run;
  const hasCommand = run.needsPerson || status === 'completed' || status === 'cancelled';
  const command = !run.moved && (next ? next.command : hasCommand && run.command);
  return (
    <div class={hold ? `notice next ${run.needsEngine ? 'warn' : toneOf(run)}` : next ? 'card entry' : 'next'}>
      {next && !run.branchRemark?.includes(next.text) && (
        <p>
          {run.outcome !== 'merged' && <b>Next step. </b>}
          <Words text={next.text} />
        </p>
      )}
      {run.branchRemark && (
        <p class="flag">
          <Words text={run.branchRemark} />
        </p>
      )}
      {next && command && <Command text={command} cd={run.cd} />}
      {hold && (
        <div class="stack" role="status">
          <strong class="cause">
            <Words text={reason ?? ''} />
          </strong>
          <p>
            <Words text={hold.advice} />
          </p>
        </div>
      )}
      <Actions run={run}>{!next && command && <Command text={command} cd={run.cd} />}</Actions>
      {hold && hold.details.length > 0 && <pre tabIndex={0}>{hold.details.join('\n')}</pre>}
      {hold?.cure && <p>{CURE_LEAD}</p>}
      {hold?.cure && <pre tabIndex={0}>{hold.cure}</pre>}
    </div>
  );
}
