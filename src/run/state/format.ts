/** A change to the state that old snapshots do not fit needs a higher number, and a step in `upgrade.ts`. */
export const STATE_FORMAT = 3;
