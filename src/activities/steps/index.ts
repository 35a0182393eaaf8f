import type { Outcome } from '../../core/run/events.js';
import type { Step, StepOf } from '../../core/run/state.js';
import type { Desk } from '../desk.js';
import { confine, putBack } from './confine.js';
import { deliver } from './deliver.js';
import { file } from './file.js';
import { finish } from './finish.js';
import { move } from './move.js';
import { prepare } from './prepare.js';
import { baseline, candidate, gates } from './prove.js';
import { save } from './save.js';
import { check, closeSprint, startOver } from './sprint.js';
import { turn } from './turn.js';

type StepFunction<K extends Step['kind']> = (desk: Desk, step: StepOf<K>) => Promise<Outcome>;

export const STEPS: { [K in Step['kind']]: StepFunction<K> } = {
  prepare,
  baseline,
  turn,
  confine,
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

export const doStep = (desk: Desk, step: Step): Promise<Outcome> =>
  (STEPS[step.kind] as StepFunction<Step['kind']>)(desk, step);
