import type { Plan } from '../../project/plan/plan.js';
import type { RunState } from './state.js';

/** The plan with each request that `reopen` made as a further criterion, so that it is tested and judged like one. */
export function withRequests({ messages }: Pick<RunState, 'messages'>, plan: Plan): Plan {
  const requests = messages.flatMap(({ via, text }) => (via === 'reopen' ? text : []));
  if (requests.length === 0 || plan.requests) return plan;
  const acceptance_criteria = [...plan.story.acceptance_criteria, ...requests];
  return { ...plan, requests: requests.length, story: { ...plan.story, acceptance_criteria } };
}

export const countCriteria = (state: RunState, plan: Plan): number =>
  withRequests(state, plan).story.acceptance_criteria.length;
