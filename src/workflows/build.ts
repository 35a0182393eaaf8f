import type { Stage } from '../project/pipelines/schema.js';
import type { RunInput, RunResult } from '../run/protocol.js';
import { withRun } from './life-cycle.js';
import { isWriter } from './rules.js';

const writesOutput =
  (...schemas: string[]) =>
  ({ outputs }: Stage): boolean =>
    outputs.some(({ schema }) => schemas.some((wanted) => wanted === schema));

/**
 * A build's steps, in the same form as a story's. One round is one attempt at a sprint. `build/flow.ts` has the rules.
 */
export function build(input: RunInput): Promise<RunResult> {
  return withRun(input, [], async (run) => {
    // Here it also waits for the person to approve the spec.
    while (await run.hasWork()) {
      await run.do('prepare', 'baseline');

      // The planner splits the goal into sprints. Each has a contract, drafted and criticised until it is agreed.
      await run.do(writesOutput('spec'));
      await run.do(writesOutput('contract', 'review'));

      // The generator writes, the gates and the contract's checks run, and the evaluators score the result.
      await run.do('start-over', isWriter, 'confine', 'put-back');
      await run.do('candidate', 'check');
      await run.do(writesOutput('scorecard'));

      await run.do('close-sprint', 'file', 'finish', 'save');
    }
  });
}
