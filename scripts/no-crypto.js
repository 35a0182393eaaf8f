// Stands in for node:crypto in the workflows' bundle. The modules that hold the rules import it for other functions.
export function createHash() {
  throw new Error('A rule that a workflow applies cannot make a digest.');
}
