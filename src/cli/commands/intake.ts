import { takeIn } from '../../intake/intake.js';
import { TrackerError } from '../../outbound/errors.js';
import { UserError } from '../../platform/errors.js';
import { say } from '../../platform/terminal/output.js';
import { findProjectFolders } from '../../run/handle/locate.js';

export default async function intake({ label }: { label: string }): Promise<number> {
  const problems = await takeIn(await findProjectFolders(), label).catch((error: unknown) => {
    throw error instanceof TrackerError ? new UserError(error.message, { cause: error }) : error;
  });
  for (const problem of problems) say(problem, 'red');
  return problems.length > 0 ? 1 : 0;
}
