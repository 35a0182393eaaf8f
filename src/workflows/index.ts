export { build } from './build.js';
export { pullRequest } from './pull-request.js';
export { pooled } from './pooled.js';
export { errand, story } from './story.js';
export { sweep } from './sweep.js';
export { scheduled } from './scheduled.js';
