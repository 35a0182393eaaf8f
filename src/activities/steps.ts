import { file } from '../backlog/file-findings.js';
import { check, closeSprint, startOver } from '../build/steps.js';
import { move } from '../refresh/move.js';
import type { Outcome } from '../run/state/events.js';
import type { Step, StepOf } from '../run/state/steps.js';
import { save } from '../run/steps/save.js';
import { confine, putBack } from '../story/check-stray-edits.js';
import { joinEdits } from '../story/join-edits.js';
import { checkStage } from '../story/run-stage-checks.js';
import type { TurnContext } from '../turns/context.js';
import { turn } from '../turns/take-turn.js';
import { deliver } from './deliver.js';
import { finish } from './finish.js';
import { prepare } from './prepare-worktree.js';
import { baseline, candidate, gates } from './run-gates.js';

type StepFunction<K extends Step['kind']> = (context: TurnContext, step: StepOf<K>) => Promise<Outcome>;

const STEP_FUNCTIONS: { [K in Step['kind']]: StepFunction<K> } = {
  prepare,
  baseline,
  turn,
  confine,
  join: joinEdits,
  'check-stage': checkStage,
  'put-back': putBack,
  move,
  candidate,
  gates,
  check,
  'start-over': startOver,
  'close-sprint': closeSprint,
  file,
  deliver,
  finish,
  save,
};

export const doStep = (context: TurnContext, step: Step): Promise<Outcome> =>
  (STEP_FUNCTIONS[step.kind] as StepFunction<Step['kind']>)(context, step);
