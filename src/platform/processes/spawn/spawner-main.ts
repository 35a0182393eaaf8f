// Runs programs for its parent, and ends when the parent lets go of it or dies.
import { runHere, type Invocation } from './program.js';

process.on('message', ({ id, invocation }: { id: number; invocation: Invocation }) => {
  void runHere(invocation).then((ended) => process.send?.({ id, ended }, undefined, undefined, () => {}));
});
