import { proxyActivities, setDefaultSignalHandler, sleep } from '@temporalio/workflow';
import type { ScheduleActivities } from '../schedules/protocol.js';

// A command's failure is a result, so this policy is only for a dead worker or a broken disk.
const activities = proxyActivities<ScheduleActivities>({
  summary: 'Start what is due',
  startToCloseTimeout: '1 day',
  heartbeatTimeout: '8 seconds',
  retry: { initialInterval: '1 second', maximumInterval: '1 minute' },
});

/** What a Temporal Schedule starts. It takes no input: its id names the schedule. */
export async function scheduled(): Promise<void> {
  setDefaultSignalHandler(() => {});
  for (let waitMs; (waitMs = await activities.keepSchedule()) !== null;) await sleep(waitMs);
}
