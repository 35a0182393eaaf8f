// The pure rules that workflows apply. The build bundles this file, and a worker loads it once for all its workflows.
export { isJudge, isAdjudicator, isWriter } from '../project/pipelines/schema.js';
export { next } from '../flows/index.js';
export { refusalOf } from '../run/transitions/refusals.js';
export { hasEnded, holdOf, mayBeStopped } from '../run/state/status.js';
export { changedMemo, emptyMemo, memoIn, memoOf } from '../run/view/memo.js';
export { describeStep } from '../run/view/step-names.js';
export { summaryOf } from '../run/view/summary.js';
export { detailsOf } from '../run/view/temporal-ui.js';
