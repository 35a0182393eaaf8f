export { build } from './build.js';
export { follow } from './follow.js';
export { outbound } from './outbound.js';
export { pooled } from './pooled.js';
export { task, story } from './story.js';
export { scheduled } from './scheduled.js';
