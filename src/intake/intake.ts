// One pass of intake: takes the issues that have been labelled, and moves each of those it has taken a step on. A pass
// waits for no run, and is safe to repeat after a crash at any point.
import { isOwnLabel } from '../backlog/trackers/issues.js';
import type { Comment, Issue, Repository } from '../forge/forge.js';
import { openRepository } from '../forge/forges.js';
import { findMarked, withMark, type Reply } from '../forge/marks.js';
import { hasPendingPull } from '../forge/pending-pull.js';
import { byWriters, isAddressed, requestIn } from '../forge/words.js';
import { TrackerError } from '../outbound/errors.js';
import { Halt } from '../planning/ask.js';
import { requestOfIssue } from '../planning/request.js';
import { messageOf } from '../platform/errors.js';
import { Git } from '../platform/git/command.js';
import { Remote } from '../platform/git/repository/push.js';
import { print } from '../platform/terminal/output.js';
import { clip } from '../platform/text.js';
import { loadConfig } from '../project/config/load.js';
import type { Config } from '../project/config/schema.js';
import { trackerSettings } from '../project/config/tracker.js';
import { readReceipt } from '../run/branch/pull-receipt.js';
import { withLink } from '../run/handle/engine-connection.js';
import { LocalRun } from '../run/handle/local-run.js';
import { readRun, type LocatedRun, type ProjectFolders } from '../run/handle/locate.js';
import { shellEnv } from '../run/handle/shell.js';
import { startRun } from '../run/start/start.js';
import { holdOf } from '../run/state/status.js';
import { draftOfIssue, planIssue } from './plan-issue.js';
import * as replies from './replies.js';
import { readTaken, saveTaken, secretOf, type Taken } from './store.js';

const LONGEST_ANSWER = 8000;

class Intake {
  constructor(
    private readonly place: ProjectFolders,
    private readonly config: Config,
    private readonly repository: Repository,
    private readonly secret: string,
  ) {}

  /** Anybody can open an issue, and a template can label it. So what counts is who gave the label, and what they saw. */
  async take(issue: Issue, label: string): Promise<Taken | undefined> {
    const { number, author } = issue;
    const { issues, mayWrite } = this.repository;
    // Runs file briefs, so taking those would let runs start runs with no end.
    if (isOwnLabel(issue, label))
      return void print(`Issue ${number} is left alone: storyrun gave it that label itself.`);
    const labelling = await issues.labelling(number, label);
    if (!labelling?.by || !(await mayWrite(labelling.by)))
      return void print(`Issue ${number} is left alone: whoever labelled it may not write to the repository.`);
    // Only its author and those who may write can edit an issue.
    if (labelling.mayBeEditedSince && !(author && (await mayWrite(author)))) {
      await this.say(number, replies.editedSince(label, labelling));
      return void print(`Issue ${number} is left alone: it may have been edited since it was labelled.`);
    }
    return this.save({ format: 1, number, label, by: labelling.by, request: requestOfIssue(issue) });
  }

  /** An issue that has been closed, or has lost its label, gets no further work. A run that it has goes on. */
  async advance(taken: Taken, isWanted: boolean): Promise<void> {
    const { number } = taken;
    if (isWanted && !taken.isAnnounced) {
      await this.say(number, replies.started(taken));
      await this.save(taken, { isAnnounced: true });
    }
    if (isWanted && !taken.stories) await this.save(taken, { stories: await this.plan(taken) });
    const { stories = [] } = taken;
    const results: replies.Result[] = [];
    for (const story of stories) {
      const run = await readRun(this.place, story);
      if (!run && isWanted) {
        await withLink(this.place.home, (link) => startRun(this.place, link, story, {}));
        print(`Issue ${number} is running as ${story}.`);
      }
      // A story that waits for a stopped one has nothing of its own to tell.
      const isNext = stories[results.length] === story;
      if (run && !run.state.delivered && isWanted && isNext) await this.attendTo(number, run);
      if (isNext && run?.state.delivered && !(await hasPendingPull(run.state.where.dir)))
        results.push({ state: run.state, receipt: await readReceipt(run.state) });
    }
    if (stories.length === 0 || results.length < stories.length) return;
    await this.say(number, replies.completed(results));
    await this.save(taken, { isDone: true });
  }

  /** Returns the ids of the stories once there are any. */
  private async plan({ number, request }: Taken): Promise<string[] | undefined> {
    // Planning would resume a turn that has stopped, and pay for it again with nothing new to go on.
    const isHeldUp = async (): Promise<boolean> => {
      for (const id of Object.values((await draftOfIssue(this.place, number))?.progress.taskRuns ?? {})) {
        const run = id ? await readRun(this.place, id) : undefined;
        if (run?.state.hold && !(await this.attendTo(number, run))) return true;
      }
      return false;
    };
    if (await isHeldUp()) return undefined;
    try {
      return await planIssue(this.place, this.config, { number, request: async () => request, wait: false });
    } catch (error) {
      if (error instanceof Halt && (await isHeldUp())) return undefined;
      throw error;
    }
  }

  /** Tells the issue of a run that has stopped, and resumes it once its question is answered. Says whether it did. */
  private async attendTo(number: number, run: LocatedRun): Promise<boolean> {
    const hold = holdOf(run.state);
    if (hold?.status !== 'escalated' && hold?.status !== 'cancelled') return false;
    const later = await this.say(number, replies.stopped(run.state, hold));
    const answers = hold.code === 'blocked' ? await byWriters(later.filter(isAddressed), this.repository) : [];
    if (answers.length === 0) return false;
    const text = clip(answers.map(requestIn).join('\n\n'), LONGEST_ANSWER) || 'Go on.';
    const handle = new LocalRun(run);
    try {
      if (run.state.messages.at(-1)?.text !== text) await handle.send({ type: 'steer', text });
      return await handle.resume({});
    } finally {
      await handle.close();
    }
  }

  /** Posts the reply unless the issue has it, and returns the comments that have come since. */
  async say(number: number, { key, text }: Reply): Promise<Comment[]> {
    const comments = await this.repository.comments.list(number);
    const said = findMarked(comments, this.secret, `${number} ${key}`);
    if (!said) await this.repository.comments.add(number, withMark(text, this.secret, `${number} ${key}`));
    return said ? comments.slice(comments.indexOf(said) + 1) : [];
  }

  private async save(taken: Taken, news: Partial<Taken> = {}): Promise<Taken> {
    await saveTaken(this.place, Object.assign(taken, news));
    return taken;
  }
}

/** Nobody pulls on a machine that works by itself, so a base such as origin/main is fetched. */
async function fetchBase({ project }: ProjectFolders, { base_branch = '' }: Config): Promise<void> {
  const git = Git.at(project.root, shellEnv());
  const remote = (await git.run(['remote'])).split('\n').find((name) => base_branch.startsWith(`${name}/`));
  if (remote) await new Remote(git, remote).track(base_branch.slice(remote.length + 1));
}

/** Returns what went wrong, for each issue. One issue's trouble does not hold up the others. */
export async function takeIn(place: ProjectFolders, label: string): Promise<string[]> {
  const { config } = await loadConfig(place.project);
  const repository = await openRepository({ settings: trackerSettings(config, place.project.root), env: shellEnv() });
  const intake = new Intake(place, config, repository, await secretOf(place));
  const labelled = new Map((await repository.issues.listOpen(label)).map((issue) => [issue.number, issue]));
  const known = await readTaken(place);
  const own = [...known.values()].filter((taken) => taken.label === label).map(({ number }) => number);
  const open = [...new Set([...own, ...labelled.keys()])].filter((number) => !known.get(number)?.isDone);
  if (open.some((number) => labelled.has(number) && !known.get(number)?.stories)) await fetchBase(place, config);

  // All are taken before any is planned, so that their texts are kept as early as can be.
  const problems: string[] = [];
  async function forEach(work: (number: number) => Promise<void>): Promise<void> {
    for (const number of open.sort((a, b) => a - b))
      await work(number).catch(async (error: unknown) => {
        if (error instanceof TrackerError && error.general) throw error;
        problems.push(`Issue ${number}: ${messageOf(error)}`);
        if (known.has(number) && !(error instanceof TrackerError)) await intake.say(number, replies.notStarted);
      });
  }
  await forEach(async (number) => {
    const taken = known.get(number) ?? (await intake.take(labelled.get(number) as Issue, label));
    if (taken) known.set(number, taken);
  });
  await forEach(async (number) => {
    const taken = known.get(number);
    if (taken?.label === label) await intake.advance(taken, labelled.has(number));
  });
  return problems;
}
