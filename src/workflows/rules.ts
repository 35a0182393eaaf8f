// The pure rules that workflows apply. The build bundles this file, and a worker loads it once for all its workflows.
export { isJudge, isAdjudicator, isWriter } from '../project/pipelines/schema.js';
export { next } from '../flows/index.js';
export { refusalOf } from '../run/transitions/refusals.js';
export { describeStep, hasEnded, holdOf, mayBeStopped } from '../run/state/status.js';
export { detailsOf, postOf, postedIn, reposted, summaryOf, unstarted } from '../run/view/summary.js';
