export { loadConfig } from './config/load.js';
export { findProject } from './find.js';
export { loadPlan } from './plan/load.js';
export { findStory, listStories } from './stories/find.js';
