export { jobFiles } from './folder.js';
export { isRunning, resultOf } from './result.js';
export { hasStarted, startJob, withEarlySupervisor } from './start.js';
export { stopJob } from './stop.js';
export { resultsUnder, runningJobsUnder, stopJobsUnder } from './under.js';
export { awaitJob } from './wait.js';
