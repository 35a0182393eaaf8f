import { readArguments, type Call } from './call.js';
import { UNKNOWN } from './machine.js';
import { GAP, type Variables } from './words.js';
import { movedTo } from './wrappers.js';

/** The stack of `pushd` is kept among the variables, under a name that no shell variable can have. */
const FOLDER_STACK = 'folder stack';

/** Applies a shell builtin's effect on the current folder and the variables. A `cd` is assumed to succeed. */
export function applyBuiltin({ program, args, cwd }: Call, variables: Variables): void {
  const { operands } = readArguments(args);
  const stack = variables.get(FOLDER_STACK)?.split(GAP) ?? [];
  const moveTo = (folder = UNKNOWN): unknown => variables.set('OLDPWD', cwd).set('PWD', movedTo(cwd, folder));
  switch (program) {
    case 'cd':
      moveTo(operands[0] === '-' ? variables.get('OLDPWD') : (operands[0] ?? variables.get('HOME')));
      break;
    case 'pushd':
      variables.set(FOLDER_STACK, [cwd, ...stack].join(GAP));
      moveTo(operands[0]);
      break;
    case 'popd':
      variables.set(FOLDER_STACK, stack.slice(1).join(GAP));
      moveTo(stack[0]);
      break;
    case 'read':
    case 'unset':
      for (const name of operands) variables.delete(name);
      break;
    case 'set':
    case 'shift':
      if (program === 'shift' || args.includes('--')) variables.delete('@');
  }
}

/** Follows branches of which any one, or none, may run. A variable that any of them changes is unknown afterwards. */
export function branch(variables: Variables, branches: ((variables: Variables) => unknown)[]): void {
  const outcomes = branches.map((run) => {
    const copy = new Map(variables);
    run(copy);
    return copy;
  });
  for (const [name, value] of variables) {
    if (outcomes.some((outcome) => outcome.get(name) !== value)) variables.set(name, UNKNOWN);
  }
}
