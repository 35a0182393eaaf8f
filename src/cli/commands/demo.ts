import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { admitBuild } from '../../build/admit.js';
import { findBrowser } from '../../gates/app/find-browser.js';
import { UserError } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { shellQuote } from '../../platform/text.js';
import { printReview } from '../../reporting/review/print.js';
import { readReview } from '../../reporting/review/read.js';
import { follow } from '../../run/follow/follow.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { findProjectFolders, type ProjectFolders } from '../../run/handle/locate.js';
import type { Admission } from '../../run/start/options.js';
import { admit } from '../../run/start/start.js';
import type { RunState } from '../../run/state/state.js';
import { describeRunWith, indent } from '../../run/view/describe.js';
import { statusJson } from '../../run/view/status-json.js';
import { createDemoProject, makeDemoFolder, type DemoAgent, type DemoKind } from '../../setup/demo.js';

const STORY = 'story-001';
const GOAL = 'A web page where I keep the books I mean to read, and tick them off';

const OPENINGS: Record<DemoKind | 'claude', string> = {
  story:
    'The agent in this demo is scripted: it calls no model and costs nothing. It forgets a criterion at first, and once\n' +
    'reports a usage limit. The engine, git, the tests and the gates are real.',
  build:
    'The agents in this demo are scripted: they call no model and cost nothing. One contract is too easy, one attempt\n' +
    'scores low, and one breaks an earlier sprint. The engine, git, the tests, the app and the browser are real.',
  claude: 'The agent in this demo is Claude Code, on your account.',
};

/** Creates the demo project. If the run is refused, as for a missing login, the folder is removed. */
async function prepare(agent: DemoAgent, kind: DemoKind): Promise<{ place: ProjectFolders; admission: Admission }> {
  if (kind === 'build' && !(await findBrowser(process.env))) {
    throw new UserError('This demo checks its app in a browser, and no Chromium or Chrome was found.', {
      next: 'Install one, or name it in STORYRUN_BROWSER. Without --build the demo needs none.',
    });
  }
  const folder = await makeDemoFolder();
  try {
    const place = await findProjectFolders(await createDemoProject(folder, agent, kind));
    const admitted = kind === 'build' ? admitBuild(place, { goal: GOAL, flags: {}, yes: true }) : admit(place, STORY);
    return { place, admission: await admitted };
  } catch (error) {
    await rm(folder, { recursive: true, force: true });
    throw error;
  }
}

function closing({ where, id, branch, build }: RunState): string {
  const commands = [`cd ${shellQuote(where.root)}`, `storyrun diff ${id}`, `storyrun logs ${id}`];
  if (build) commands.push(`git switch ${branch} && npm start`);
  return [
    `The project is still there, so you can look around:\n\n${indent(commands.join('\n'))}`,
    '`storyrun down` stops the engine. `storyrun init` sets up a repository of your own.',
  ].join('\n\n');
}

export default async function demo(options: { agent: DemoAgent; build?: boolean; json?: boolean }): Promise<number> {
  const kind = options.build ? 'build' : 'story';
  const { place, admission } = await prepare(options.agent, kind);
  say(`${OPENINGS[options.agent === 'claude' ? 'claude' : kind]}\nThe project is in ${place.project.root}\n`);

  return withLink(place.home, async (link) => {
    const started = await admission.begin(link);
    const { states, exitCode } = await follow(link, [started]);
    const [state = started] = states;
    const status = statusJson(state, await link.engine());
    const report = state.completed ? join(state.where.record, 'report.md') : null;
    if (options.json) {
      printJson({ ...status, project: state.where.root, report });
      return exitCode;
    }
    const review = await readReview(place.home.dir, state);
    if (review) {
      print('');
      printReview(review);
    }
    print(`\n${describeRunWith(state, [['Temporal', status.ui_url]])}\n\n${closing(state)}`);
    return exitCode;
  });
}
