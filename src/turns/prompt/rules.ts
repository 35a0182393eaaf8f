import { GATES } from '../../gates/index.js';
import { bullets, code, codes, paragraphs, section, type Part } from '../../platform/markdown/compose.js';
import { PROSE } from '../../platform/files/patterns.js';
import type { GuardRules } from '../../project/config/schema.js';
import type { Area, Pipeline, Stage } from '../../project/pipelines/schema.js';
import { RESTRICTIONS, type Scope } from '../../project/stories/scope.js';

export interface Rules {
  scope: Scope;
  stage: Pick<Stage, 'name' | 'writes'>;
  /** The other stages that write, and have something to write in this story. */
  others: Pick<Stage, 'name' | 'writes'>[];
  gates: Pipeline['gates'];
  guards: GuardRules[];
  /** True if no other stage could take over a stray edit. */
  alone?: boolean;
  /**
   * True for a stage that neither changes, plans nor judges a story, so that the story's forbidden paths do not concern
   * it.
   */
  unscoped?: boolean;
  /** Why a path is in the scope, left alone or granted, where someone has said. */
  reasons: Map<string, string>;
}

function areaText(area: Area, { tests, documents, changelog }: Scope): string {
  const allDocuments = `${codes(documents)}${changelog.length > 0 ? ' and the changelog' : ''}`;
  return {
    source: `the source: any file that is not a test (under ${codes(tests)}) or a document (${allDocuments})`,
    tests: `tests and their fixtures: ${codes(tests)}`,
    manifests: 'package manifests and lock files, for a dependency that your part of the work needs',
    prose: `any other writing for people: ${codes(PROSE)}`,
    documents: `the documents: ${allDocuments}`,
  }[area];
}

/** Without this, a stage takes the parts of the story that it may not write for a reason to stop, or writes them. */
function othersParts({ stage, others }: Rules): Part {
  const parts = (['source', 'tests', 'documents'] as const).flatMap((area) => {
    const owner = !stage.writes.includes(area) && others.find(({ writes }) => writes.includes(area));
    return owner ? `the ${owner.name} writes the ${area}` : [];
  });
  return (
    parts.length > 0 &&
    `Leave the rest to the other stages, even where a criterion asks for it: ${parts.join(', and ')}.`
  );
}

function writerRules(rules: Rules): Part[] {
  const { scope, stage, reasons, alone } = rules;
  const { writes } = stage;
  const inline = scope.inlineTests.length > 0 && (writes.includes('tests') || writes.includes('source'));
  const grants = scope.grants.filter((grant) => grant.stage === stage.name);
  return [
    'You may change:',
    bullets([
      ...writes.map((area) => areaText(area, scope)),
      inline && `source files that also hold tests: ${codes(scope.inlineTests)}`,
      ...grants.map(({ path }) => `by the story's exception, ${explained(path, reasons)}`),
    ]),
    othersParts(rules),
    `After your turn the engine compares the files with git. It undoes any other edit.${alone ? '' : ` If the work depends on that edit, it goes to the stage that owns the file${scope.modify ? ', or to the verifier when it lies outside the scope' : ''}.`}`,
    writes.includes('source') &&
      !writes.includes('tests') &&
      'Add no test files. You may edit an existing test that your change breaks: if the work depends on that edit, it is not undone, and a criterion must account for it.',
  ];
}

function explained(path: string, reasons: Rules['reasons']): string {
  const reason = reasons.get(path);
  return reason ? `${code(path)} (${reason})` : code(path);
}

function scopeRules({ scope, reasons, stage }: Rules): Part[] {
  const writes = stage.writes.length > 0;
  const all = (paths: string[]): string[] => [...new Set(paths)].map((path) => explained(path, reasons));
  const closed = (paths: string[], why: string): string[] => all(paths).map((path) => `${path}: ${why}`);
  return [
    scope.modify &&
      paragraphs(
        writes ? 'The scope of the story as a whole, which binds you too:' : "The story's scope:",
        bullets(all(scope.modify)),
      ),
    section('Added to the scope during the run:', bullets(all(scope.widened))),
    section(
      'No stage may change these, though any may read them:',
      bullets([
        ...closed(scope.blocked, RESTRICTIONS.blocked),
        ...closed(scope.leftAlone, RESTRICTIONS['left-alone']),
        writes &&
          `${codes(outermost(scope.harness))}, apart from ${codes(scope.documents.filter((path) => path.startsWith('.harness')))}: ${RESTRICTIONS.harness}`,
      ]),
    ),
  ];
}

const outermost = (paths: string[]): string[] =>
  paths.filter((path) => !paths.some((other) => other !== path && other.endsWith('/') && path.startsWith(other)));

function guardRules(guards: GuardRules[]): string {
  const commands = guards.flatMap((guard) => guard.deny_commands);
  const paths = guards.flatMap((guard) => guard.deny_paths);
  return bullets([
    'Outside your working folder, write only in your outputs folder and `$TMPDIR`. Leave no process running.',
    "Do not commit, push or switch branch: git is the engine's to keep.",
    commands.length > 0 && `Do not run: ${codes(commands)}.`,
    paths.length > 0 && `Do not write to: ${codes(paths)}.`,
    'A refused tool call comes with its reason. Act on that, and do not look for a way around it.',
  ]);
}

export function rulesSection(rules: Rules): string {
  const writes = rules.stage.writes.length > 0;
  const gates = GATES.filter(({ name }) => rules.gates[name]).map(
    ({ name, rule, ruleWithoutScope = rule }) => `${name}: ${rules.scope.modify ? rule : ruleWithoutScope}`,
  );
  return section(
    '## Rules',
    ...(writes
      ? writerRules(rules)
      : [
          'Edit nothing in your working folder, and keep your own scripts in `$TMPDIR`. You may run a test there even if it builds: its output is never delivered, or held against you.',
        ]),
    ...(rules.unscoped ? [] : scopeRules(rules)),
    'While you work:',
    guardRules(rules.guards),
    writes &&
      section(
        'After the last stage has written, the engine checks these gates, and no agent can overrule them:',
        bullets(gates),
      ),
  );
}
