import { censusGate } from './census/index.js';
import { changeGate } from './change/index.js';
import { checksGate } from './checks/index.js';
import { commitGate } from './commit/index.js';
import { expectationsGate } from './expectations/index.js';
import { failsBeforeGate } from './fails-before/index.js';
import type { Gate } from './gate.js';
import { scopeGate } from './scope/index.js';
import { suiteGate } from './suite/index.js';

/** Every gate, in the order in which they are judged and shown. After a change, run `node scripts/schemas.js`. */
export const GATES: Gate[] = [
  changeGate,
  scopeGate,
  commitGate,
  suiteGate,
  checksGate,
  censusGate,
  expectationsGate,
  failsBeforeGate,
];
