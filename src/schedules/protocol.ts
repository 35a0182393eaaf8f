export const SCHEDULED_WORKFLOW = 'scheduled';
export const SCHEDULE_NAME = /^[a-z0-9][a-z0-9-]{0,39}$/;

/** The exit code of a scheduled `run` that had to leave out a story which cannot start. */
export const EXIT_PARTLY_STARTED = 2;

export interface ScheduleKey {
  /** The project's name in the home. */
  project: string;
  name: string;
}

export const scheduleIdOf = ({ project, name }: ScheduleKey): string => `schedule/${project}/${name}`;
/** The id of the workflow that a schedule starts. Temporal appends the time to it. */
export const scheduledIdOf = (key: ScheduleKey): string => `${scheduleIdOf(key)}/due`;

/** Anyone can choose a workflow's id, so it is checked before it becomes a path. */
export function scheduleOfWorkflow(workflowId: string): ScheduleKey | undefined {
  const [, project, name = ''] = /^schedule\/([A-Za-z0-9][\w.-]*)\/([^/]+)\/due/.exec(workflowId) ?? [];
  return project && SCHEDULE_NAME.test(name) ? { project, name } : undefined;
}

export interface ScheduleActivities {
  /**
   * Runs the schedule's command if it is due. Returns how long to wait before asking again, or null if there is no
   * need.
   */
  keepSchedule(): Promise<number | null>;
}
