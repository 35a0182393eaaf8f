export { build } from './build.js';
export { outbound } from './outbound.js';
export { pooled } from './pooled.js';
export { errand, story } from './story.js';
export { scheduled } from './scheduled.js';
