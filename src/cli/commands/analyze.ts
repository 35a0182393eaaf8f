import { analysisNamed, analysisOf, startAnalysis } from '../../analysis/analyst.js';
import { tallyBatch } from '../../analysis/batch.js';
import { briefOfPattern } from '../../analysis/brief.js';
import { printPatterns, printTally, type ShownPattern } from '../../analysis/print.js';
import { fileBriefs } from '../../backlog/add.js';
import { UserError } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { loadConfig } from '../../project/config/load.js';
import type { Config } from '../../project/config/schema.js';
import { trackerSettings } from '../../project/config/tracker.js';
import type { Tally } from '../../project/plan/tally.js';
import { storyIdOf } from '../../project/stories/file-names.js';
import { countOf, isWorthAnalysing } from '../../reporting/history/failures.js';
import { follow } from '../../run/follow/follow.js';
import { withLink } from '../../run/handle/engine-connection.js';
import { findProjectFolders, type ProjectFolders } from '../../run/handle/locate.js';
import { startRun } from '../../run/start/start.js';
import { costOf } from '../../run/state/cost.js';
import type { RunState } from '../../run/state/state.js';
import { statusOf } from '../../run/state/status.js';
import { describeRun } from '../../run/view/describe.js';

interface Options {
  last?: string;
  file?: boolean;
  again?: boolean;
  dryRun?: boolean;
  json?: boolean;
}

const USUAL_BATCH = 50;

function checkOptions(ids: string[], { last, file, dryRun }: Options): void {
  if (last !== undefined && !/^[1-9]\d*$/.test(last))
    throw new UserError(`--last takes a whole number above 0, not "${last}".`, { next: 'For example: --last 20' });
  if (last !== undefined && ids.length > 0)
    throw new UserError('--last and ids both choose the runs.', { next: 'Give one or the other.' });
  if (file && dryRun)
    throw new UserError('--dry-run has no analysis made, so there is none to --file.', {
      next: 'Leave one of them out.',
    });
}

async function patternsOf(
  place: ProjectFolders,
  config: Config,
  state: RunState,
  file = false,
): Promise<ShownPattern[]> {
  const patterns = state.analysis?.patterns ?? [];
  const briefs = patterns.map((pattern, at) => (file ? briefOfPattern(pattern, at, state, config) : null));
  const wanted = briefs.filter((brief) => brief !== null);
  const keys = wanted.length > 0 ? await fileBriefs(place, config, wanted) : [];
  return patterns.map((pattern, at) => ({
    ...pattern,
    brief: (briefs[at] && keys[wanted.indexOf(briefs[at])]) ?? null,
  }));
}

function jsonOf({ runs, groups }: Tally, state?: RunState, patterns?: ShownPattern[]): object {
  const { id = null, hold } = state ?? {};
  return {
    id,
    status: state ? statusOf(state) : null,
    reason: hold ? { code: hold.code, message: hold.message } : null,
    cost_usd: state ? costOf(state.turns).usd : 0,
    runs,
    failures: groups,
    patterns: patterns ?? null,
  };
}

function whyNoAnalyst(tally: Tally): string {
  if (isWorthAnalysing(tally)) return 'This was a dry run.';
  if (tally.runs.length === 0) return 'There is nothing to analyse: this project has no runs yet.';
  return `There is nothing to analyse: ${countOf(tally) === 0 ? 'nothing went wrong' : 'a pattern takes two failures'}.`;
}

export default async function analyze(names: string[], options: Options): Promise<number> {
  const { last, file, again, dryRun, json } = options;
  checkOptions(names, options);
  const place = await findProjectFolders();
  const { config } = await loadConfig(place.project);
  // A tracker that is set up wrongly is refused before the turn is paid for.
  if (file) trackerSettings(config, place.project.root);
  const ids = names.map(storyIdOf);
  const named = ids.length === 1 ? await analysisNamed(place, ids[0] ?? '') : undefined;
  const tally = named?.tally ?? (await tallyBatch(place, config, ids, Number(last ?? USUAL_BATCH)));
  if (dryRun || !isWorthAnalysing(tally)) {
    if (json) printJson(jsonOf(tally));
    else if (tally.runs.length > 0) printTally(tally);
    say(`${whyNoAnalyst(tally)} No agent was called.`);
    return 0;
  }

  const earlier = again ? undefined : (named ?? (await analysisOf(place, tally)))?.state;
  if (earlier?.completed && !named)
    say(`${earlier.id} has analysed these same failures, so no agent is called. --again has it done anew.`);
  const { states, exitCode } = earlier?.completed
    ? { states: [earlier], exitCode: 0 }
    : await withLink(place.home, async (link) =>
        follow(link, [await (earlier ? startRun(place, link, earlier.id) : startAnalysis(place, link, config, tally))]),
      );
  const state = states[0] as RunState;
  const patterns = state.completed ? await patternsOf(place, config, state, file) : undefined;
  if (json) printJson(jsonOf(tally, state, patterns));
  else if (patterns) {
    if (!earlier?.completed) say('');
    printTally(tally);
    printPatterns(patterns);
    if (patterns.some(({ proposals, brief }) => proposals.length > 0 && !brief))
      print(`\n\`storyrun analyze ${state.id} --file\` files the proposals as briefs, and calls no agent.`);
    else if (file && patterns.every(({ brief }) => !brief)) print('\nThere is no proposal to file.');
  } else {
    if (state.hold) print(`\n${describeRun(state)}`);
    say(`\n\`storyrun analyze ${state.id}${file ? ' --file' : ''}\` takes it up again.`);
  }
  return exitCode;
}
