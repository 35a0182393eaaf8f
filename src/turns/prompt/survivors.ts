import { describeSurvivor, type Survivor } from '../../gates/proof.js';
import { bullets, fenced, section } from '../../platform/markdown/compose.js';

/** For the tester's turn on the mutants that its tests did not notice. */
export const survivorsSection = (survivors: Survivor[]): string =>
  section(
    '## This turn: faults that your tests missed',
    'Your tests are written and have passed the gates, so do not start over. The engine then made small faults in the changed lines, one at a time and on a copy. With each of these, every test still passed:',
    fenced(bullets(survivors.map(describeSurvivor))),
    'For each, ask whether the story wants behaviour that this fault would break. If so, add or tighten a test so that it would fail, taking the expected result from the criteria. If the fault changes nothing that matters, or the story does not say, leave it, and say why in the `note` of a criterion. Never assert on a detail only to catch a fault, and do not change the source. It is fine to change nothing.',
    'Your outputs replace your earlier ones, so they must still cover the whole story.',
  );
