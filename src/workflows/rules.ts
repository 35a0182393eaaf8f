// The pure rules that workflows apply. The build bundles this file, and a worker loads it once for all its workflows.
export { isJudge, isAdjudicator, isWriter } from '../core/pipeline.js';
export { next } from '../core/run/next.js';
export { refusalOf } from '../core/run/refusals.js';
export { describeStep, hasEnded, holdOf, mayBeStopped } from '../core/run/status.js';
export { detailsOf, postOf, postedIn, reposted, summaryOf, unstarted } from '../core/run/summary.js';
