import type { Stage } from '../project/pipelines/schema.js';
import type { RunInput, RunResult, SentRequest } from '../run/protocol.js';
import { withRun } from './life-cycle.js';
import { isAdjudicator, isJudge, isWriter } from './rules.js';

const isInspector = (stage: Stage): boolean => !isWriter(stage) && !isJudge(stage) && !isAdjudicator(stage);

/**
 * A story's steps. Each line does those of its steps that are due, and hands their outcomes to the rules in `story/`,
 * which say what is due next. So a retry, a resumed run and a workflow that starts from a snapshot all enter at the
 * top, and pass over what is done.
 */
export function story(input: RunInput, ...requests: SentRequest[]): Promise<RunResult> {
  return withRun(input, requests, async (run) => {
    // Here it sleeps through a pause on a durable timer, and waits for a slot or, once escalated, for a person.
    while (await run.hasWork()) {
      await run.do('prepare', 'baseline', 'move');

      // The implementer writes, and then the tester with the documenter beside it, whose edits are joined with its own.
      // Edits outside a stage's area are undone, and a stage that makes one of the project's checks fail is sent back.
      await run.do(isWriter, 'join', 'confine', 'check-stage', 'put-back');

      // Their work becomes one commit, which the gates prove while the inspector reads it.
      await run.do('candidate');
      await run.do('gates', isInspector);

      // The verifier judges it. If it fails, a writing stage is due again, until the retries are spent.
      await run.do(isJudge, isAdjudicator);

      // Work that has passed is delivered. Work that stops for a person is saved on its branch.
      await run.do('file', 'deliver', 'save');
    }
  });
}

/** A run that only reads, such as `inspect`: a turn for each task, with no gates and no branch. */
export function task(input: RunInput): Promise<RunResult> {
  return withRun(input, [], async (run) => {
    while (await run.hasWork()) await run.do('prepare', 'turn', 'file', 'finish', 'save');
  });
}
