import type { Config } from '../project/config/schema.js';
import type { Stage } from '../project/pipelines/schema.js';

/** A setup may take minutes and gigabytes, so the second worktree gets one only for code, or for the project's checks. */
export const isSetUpFor = ({ writes }: Stage, { check_commands }: Config): boolean =>
  check_commands.length > 0 || writes.some((area) => area !== 'documents' && area !== 'prose');
