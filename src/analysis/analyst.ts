// The analyst's turn is a task run, so it pauses at a limit, outlives the command, and is found again by a later one.
import { resolve } from 'node:path';
import { openBriefs, outboxDir } from '../backlog/outbox/store.js';
import { questionsFor } from '../planning/checklist.js';
import { loadChecklists } from '../planning/load-checklists.js';
import { UserError } from '../platform/errors.js';
import { listFolder } from '../platform/files/files.js';
import { packagePath } from '../platform/package.js';
import { plural } from '../platform/text.js';
import type { Config } from '../project/config/schema.js';
import { loadRoles } from '../project/pipelines/roles.js';
import { hasOutput } from '../project/pipelines/schema.js';
import type { Tally } from '../project/plan/tally.js';
import { hasSameFailures } from '../reporting/history/failures.js';
import { planOf } from '../run/folder/record.js';
import type { Link } from '../run/handle/engine-connection.js';
import { readRun, runIds, type ProjectFolders } from '../run/handle/locate.js';
import { startTasks } from '../run/start/task.js';
import type { RunState } from '../run/state/state.js';
import { analysisTask } from './task.js';

const PREFIX = 'analyze';
const isAnalysisId = (id: string): boolean => new RegExp(`^${PREFIX}-\\d+$`).test(id);

export interface EarlierAnalysis {
  state: RunState;
  tally: Tally;
}

/** Returns undefined if `id` is not an analysis that can be shown or continued. */
export async function analysisNamed(place: ProjectFolders, id: string): Promise<EarlierAnalysis | undefined> {
  const run = isAnalysisId(id) ? await readRun(place, id).catch(() => undefined) : undefined;
  if (!run || (run.recordOnly && !run.state.completed)) return undefined;
  const tally = (await planOf(run.state))?.taskRun?.tally;
  return tally && { state: run.state, tally };
}

/** Returns the latest analysis of exactly these failures, so that it is not paid for twice. */
export async function analysisOf(place: ProjectFolders, tally: Tally): Promise<EarlierAnalysis | undefined> {
  const ids = (await runIds(place)).filter(isAnalysisId).sort((a, b) => b.localeCompare(a, 'en', { numeric: true }));
  for (const id of ids) {
    const earlier = await analysisNamed(place, id);
    if (earlier && hasSameFailures(earlier.tally, tally)) return earlier;
  }
  return undefined;
}

export async function startAnalysis(
  place: ProjectFolders,
  link: Link,
  config: Config,
  tally: Tally,
): Promise<RunState> {
  const { project, home, key, runsDir } = place;
  const stage = (await loadRoles(project, PREFIX)).find((role) => hasOutput(role, 'analysis'));
  if (!stage)
    throw new UserError('.harness/pipelines/roles/analyze.yaml has no stage whose output has the schema `analysis`.', {
      next: 'Give it one, or remove the file.',
    });
  const briefs = await openBriefs(outboxDir(home.dir, key));
  const [checklists, records] = await Promise.all([loadChecklists(project), listFolder(runsDir)]);
  const markdownIn = async (folder: string): Promise<string[]> =>
    (await listFolder(resolve(project.root, folder))).filter((name) => /^[^.].*\.md$/.test(name));
  const text = analysisTask(tally, {
    runsDir,
    recorded: tally.runs.map(({ id }) => id).filter((id) => records.includes(id)),
    historyDir: config.history_dir,
    standardsDir: config.standards_dir,
    shippedPrompts: packagePath('prompts'),
    own: { standards: await markdownIn(config.standards_dir), prompts: await markdownIn('.harness/prompts') },
    questions: questionsFor(...checklists, briefs),
    ownQuestions: checklists[1].questions.map(({ id }) => id),
    proposed: briefs.filter(({ ground }) => ground === 'recurring'),
  });
  const title = `Analysis of ${plural(tally.runs.length, 'run')}`;
  const tasks = [{ stage: stage.name, title, text }];
  return startTasks(place, link, { prefix: PREFIX, title, stages: [{ ...stage, writes: [] }], tasks, tally });
}
