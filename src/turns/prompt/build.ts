import type { CheckResult } from '../../agents/outputs/build.js';
import { contractDocument, specDocument } from '../../build/documents.js';
import type { Proof } from '../../gates/proof.js';
import { bullets, code, fenced, paragraphs, section } from '../../platform/markdown/compose.js';
import { NO_SUITE } from '../../project/config/build.js';
import type { Plan } from '../../project/plan/plan.js';
import { sprintOf, type BuildState, type Sprint } from '../../run/state/build.js';
import { expectationsSection, warningsSection } from './gates.js';

type BuildPlaceholder = 'goal' | 'spec' | 'sprint' | 'draft' | 'contract' | 'brief' | 'feedback';

/** A paper's title becomes a section's heading. */
const asSection = (paper: string): string => paper.replace(/^(#+ )/gm, '#$1');

function sprintSection({ sprints }: BuildState, sprint: Sprint, { config, build }: Plan): string {
  const earlier = sprints.filter(({ number }) => number < sprint.number);
  return section(
    `## This sprint: ${sprint.number}`,
    fenced(paragraphs(sprint.title, sprint.description, bullets(sprint.criteria))),
    bullets(
      earlier.map(({ number, status }) =>
        status === 'passed'
          ? `Sprint ${number} has passed, and its checks will keep running. Its papers are in ${code(`${build?.settings.sprints_dir}/sprint-${number}/`)}.`
          : `Sprint ${number} failed, and none of its code is here.`,
      ),
    ),
    config.test_command === NO_SUITE && 'The project has no test command yet, so the contract must supply `commands`.',
  );
}

function draftSection({ contract, rounds }: Sprint): string {
  return section(
    '## The draft contract',
    contract && fenced(JSON.stringify(contract, null, 1), 'json'),
    ...rounds.map((objections, at) => section(`Objections in round ${at + 1}:`, fenced(bullets(objections)))),
  );
}

function feedbackSection({ attempts }: Sprint): string {
  const [last, now] = attempts.slice(-2);
  if (!last?.result || !now) return '';
  return section(
    '## Feedback on the last attempt',
    now.start === 'pivot'
      ? "That attempt has been set aside, and your working folder is back at the sprint's start. Take a different approach, which avoids what follows."
      : 'Its work is in your working folder. Fix it, and keep everything that already passed.',
    'In `summary.md`, answer each point by its number, for the person: what you changed, or why it is mistaken. Points about one defect can share an answer.',
    ...last.result.feedback.map((point, at) => paragraphs(`Point ${at + 1}:`, fenced(point))),
  );
}

export function buildSections(plan: Plan, build: BuildState | undefined): Record<BuildPlaceholder, () => string> {
  const sprint = sprintOf(build);
  const ofSprint = (render: (sprint: Sprint) => string) => (): string => (sprint ? render(sprint) : '');
  const changes =
    build?.changes.map((text) => paragraphs('The person read the spec, and asked for this change:', fenced(text))) ??
    [];
  return {
    goal: () => section('## The goal', plan.build && fenced(plan.build.goal), ...changes),
    spec: () => section('## The spec', build?.spec && fenced(specDocument(build.spec, build.sprints), 'markdown')),
    sprint: ofSprint((own) => sprintSection(build as BuildState, own, plan)),
    draft: ofSprint(draftSection),
    contract: ofSprint((own) => asSection(contractDocument(plan.prompts, 'contract', own))),
    brief: ofSprint((own) => asSection(contractDocument(plan.prompts, 'brief', own))),
    feedback: ofSprint(feedbackSection),
  };
}

const describeStart = (passedBefore: boolean | undefined): string =>
  passedBefore === undefined ? '' : `, and it ${passedBefore ? 'also passes' : 'fails'} on the sprint's start`;

/** What the engine saw. It names no log, whose path would lead a blind reader to the run's own folder. */
export function evidenceSection(proof: Proof | null, checks: CheckResult[], readsCode: boolean): string {
  return section(
    "## The engine's evidence",
    proof && fenced(proof.gates.map(({ gate, status, summary }) => `${gate}: ${status}. ${summary}`).join('\n')),
    ...checks.map(({ name, passed, passedBefore, output, screenshots }) =>
      paragraphs(
        `Check ${code(name)} ${passed ? 'passed' : 'failed'}${describeStart(passedBefore)}:`,
        fenced(output),
        bullets(screenshots.map((path) => `Screenshot: ${code(path)}`)),
      ),
    ),
    proof && readsCode && expectationsSection(proof),
    proof && warningsSection(proof, readsCode),
  );
}
