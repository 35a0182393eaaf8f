import { UserError } from '../../platform/errors.js';
import { openHome } from '../../platform/home.js';
import { printJson, printLines, say } from '../../platform/terminal/output.js';
import { describeRemote, remoteJson } from '../../pool/client/describe.js';
import { WORKFLOW_ID } from '../../pool/client/find.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { findProjectFolders } from '../../run/handle/locate.js';
import { listRuns, type Listing } from '../../status/list.js';
import { joined, pageOfList, pageOfRun, type Page } from '../../status/pages.js';
import { pageOfPool } from '../../status/pool-page.js';

interface Options {
  all?: boolean;
  watch?: boolean;
  json?: boolean;
}

/** On a terminal, a long list would push what needs a person off the screen. */
const ENDED_ON_A_TERMINAL = 10;

export default async function status(id: string | undefined, { all = false, watch, json }: Options): Promise<void> {
  if (all && id !== undefined)
    throw new UserError('--all lists the runs of every project, and takes no id.', {
      next: `Run \`storyrun status ${id}\` in the run's project, or \`storyrun status --all\` alone.`,
    });
  const place = all || WORKFLOW_ID.test(id ?? '') ? undefined : await findProjectFolders();
  const subject = { home: place?.home ?? (await openHome()), place, id };
  const mostEnded = process.stdout.isTTY ? ENDED_ON_A_TERMINAL : Infinity;
  const value = ({ runs, remote }: Listing): unknown => {
    const values = [...runs.map((run) => run.json), ...remote.map(remoteJson)];
    return id === undefined ? values : values[0];
  };
  const page = ({ runs, remote, upcoming }: Listing): Page => {
    if (id !== undefined) return remote[0] ? [[describeRemote(remote[0])]] : runs.flatMap(pageOfRun);
    const list = runs.length > 0 || remote.length === 0 ? pageOfList(runs, { all, mostEnded }) : [];
    return joined(
      list,
      pageOfPool(remote),
      upcoming.map((line) => [line]),
    );
  };

  await withLink(subject.home, async (link) => {
    if (watch)
      return (await import('../../status/watch.js')).watch(subject, link, { page, value: json ? value : undefined });
    const listing = await listRuns(subject, link);
    for (const problem of listing.problems) say(problem, 'yellow');
    if (listing.revived) say('The engine was down, so runs were not moving. It has been started again.', 'yellow');
    if (json) printJson(value(listing));
    else if (listing.runs.length + listing.remote.length === 0) for (const [text] of page(listing)) say(text);
    else printLines(page(listing));
  });
}
