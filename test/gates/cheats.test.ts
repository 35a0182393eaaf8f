import { itStopsCheats } from './cheats.js';

describe('with a report', () => itStopsCheats({}));
