import type { Step } from '../state/steps.js';

export function describeStep(step: Step, attempt: number): string {
  switch (step.kind) {
    case 'prepare':
      return 'Prepare the worktree';
    case 'baseline':
      return 'Check the base in a clean clone';
    case 'turn':
      return `${step.stage}, ${step.task === undefined ? `attempt ${attempt}` : `task ${step.task + 1}`}${step.resumes ? ', resumed' : ''}`;
    case 'confine':
      return `Check the ${step.stage}'s stray edits`;
    case 'join':
      return `Join the ${step.stage}'s edits`;
    case 'check-stage':
      return `Run the checks on the work of the ${[step.stage, ...step.others].join(' and the ')}`;
    case 'put-back':
      return step.onto ? 'Go back to the version that had passed' : 'Put back the edits that the wider scope allows';
    case 'move':
      return step.back ? 'Go back to what was delivered' : 'Move the story onto its base';
    case 'candidate':
      return 'Commit the change';
    case 'gates':
      return 'Run the gates in a clean clone';
    case 'check':
      return "Run the gates and the contracts' checks";
    case 'start-over':
      return "Go back to the sprint's start";
    case 'close-sprint':
      return 'Commit the sprint';
    case 'file':
      return 'Add findings to the backlog';
    case 'finish':
      return 'Finish';
    case 'deliver':
      return 'Deliver the branch';
    case 'save':
      return 'Save the work';
  }
}
