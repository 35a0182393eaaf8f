import { posix } from 'node:path';
import { stringify } from 'yaml';
import type { Change } from '../../platform/git/change.js';
import { PROSE, cleanPattern, pathMatcher, type PathMatcher } from '../../platform/files/patterns.js';
import { oneLine } from '../../platform/text.js';
import { isManifest } from '../manifests.js';
import type { Area, Stage } from '../pipelines/schema.js';
import type { Plan } from '../plan/plan.js';
import { pathEntries, pathsIn } from './path-entry.js';

/** Who may change what, as patterns. The checks after a turn, the guard and the prompts are all made from this. */
export interface Scope {
  /** Null when the story names none: then everything in the project that is not closed may change. */
  modify: string[] | null;
  widened: string[];
  /**
   * The paths in `widened` that the story had listed under `do_not_modify`, and whose reason the verifier has answered.
   */
  excepted: string[];
  blocked: string[];
  leftAlone: string[];
  /** storyrun's own files in the project. No stage may change them, except those in `documents`. */
  harness: string[];
  documents: string[];
  /** Counts as a document. Empty if no stage writes documents, so that it then stays with the source. */
  changelog: string[];
  tests: string[];
  inlineTests: string[];
  grants: { stage: string; path: string }[];
}

const CHANGELOGS = [
  '{CHANGELOG,Changelog,ChangeLog,changelog,CHANGES,Changes,HISTORY,History,NEWS}.{md,rst,adoc,txt}',
  '{CHANGELOG,ChangeLog,CHANGES,NEWS}',
  '.changeset/*.md',
  'changelog.d',
];

export function scopeOf(
  {
    story,
    config,
    pipeline,
    specFiles = [],
  }: Pick<Plan, 'story' | 'config' | 'specFiles'> & Partial<Pick<Plan, 'pipeline'>>,
  widenings: { path: string; quote?: string }[] = [],
): Scope {
  return {
    modify: story.scope?.modify?.length ? pathsIn(story.scope.modify) : null,
    widened: widenings.map(({ path }) => path),
    excepted: widenings.flatMap(({ path, quote }) => (quote ? path : [])),
    blocked: [...config.blocked_paths, ...specFiles.filter((path) => !/^(\/|\.harness\/)/.test(path))],
    leftAlone: pathsIn(story.scope?.do_not_modify),
    harness: ['.harness/', config.stories_dir, config.runs_dir, config.standards_dir, config.history_dir],
    documents: [...config.architecture_docs, '.harness/docs/'],
    changelog: pipeline?.stages.some(({ writes }) => writes.includes('documents')) ? CHANGELOGS : [],
    tests: config.tests_dir,
    inlineTests: config.inline_tests,
    grants: (story.stage_exceptions ?? []).flatMap(({ stage, create }) =>
      pathsIn([create]).map((path) => ({ stage, path })),
    ),
  };
}

export type Restriction = 'blocked' | 'harness' | 'left-alone' | 'outside';

export const RESTRICTIONS: Record<Restriction, string> = {
  blocked: 'a blocked path',
  harness: "one of the harness's own files",
  'left-alone': 'a path that the story leaves alone',
  outside: "outside the story's scope",
};

interface ScopeRules {
  /** Why no stage may change this path, if so. */
  restrictionOf(path: string): Restriction | undefined;
  areaOf(path: string): Area;
  /** Whether the path is in an area that this stage writes. `restrictionOf` may still forbid it. */
  owns(stage: Stage, path: string): boolean;
}
const isProse = pathMatcher(PROSE);

export function rulesOf(scope: Scope): ScopeRules {
  const { blocked, leftAlone, harness, documents, tests, inlineTests } = scope;
  const [isBlocked, isLeftAlone, isHarness, isDocument, isTest, hasInlineTests] = [
    blocked,
    leftAlone,
    harness,
    [...documents, ...scope.changelog],
    tests,
    inlineTests,
  ].map(pathMatcher) as [PathMatcher, PathMatcher, PathMatcher, PathMatcher, PathMatcher, PathMatcher];
  const isInScope = pathMatcher([
    ...(scope.modify ?? ['.']),
    ...scope.widened,
    ...scope.grants.map(({ path }) => path),
  ]);
  // A workspace keeps one lock file for all its packages, above the project.
  const isSharedLock = (path: string): boolean =>
    !scope.modify && /^(\.\.\/)+[^/]*lock[^/]*$/i.test(path) && isManifest(path);

  const areaOf = (path: string): Area => {
    if (isDocument(path)) return 'documents';
    if (isTest(path) && !hasInlineTests(path)) return 'tests';
    return isManifest(path) ? 'manifests' : 'source';
  };
  return {
    areaOf,
    restrictionOf(path) {
      if (isBlocked(path)) return 'blocked';
      if (isHarness(path) && !isDocument(path)) return 'harness';
      if (isLeftAlone(path) && !scope.excepted.includes(path)) return 'left-alone';
      return isInScope(path) || isSharedLock(path) ? undefined : 'outside';
    },
    owns: (stage, path) =>
      stage.writes.includes(areaOf(path)) ||
      (stage.writes.includes('prose') && areaOf(path) === 'source' && isProse(path)) ||
      (stage.writes.includes('tests') && hasInlineTests(path)) ||
      pathMatcher(scope.grants.filter((grant) => grant.stage === stage.name).map((grant) => grant.path))(path),
  };
}

/**
 * An edit that its stage was not allowed to make. `expectation` means that a stage that writes source changed a test
 * that existed on the base.
 */
export interface Stray {
  path: string;
  ground: Restriction | 'expectation' | 'area';
}

/** `own` is what the stage changed, and `whole` what now differs from the candidate's parent. */
export function straysOf(scope: Scope, stage: Stage, own: Change[], whole: Change[]): Stray[] {
  const rules = rulesOf(scope);
  const sinceParent = new Map(whole.map(({ path, kind }) => [path, kind]));
  return own.flatMap(({ path, kind }): Stray[] => {
    const restriction = rules.restrictionOf(path);
    // Restoring a closed path is allowed, since that is how a red scope gate is fixed.
    if (restriction) return sinceParent.has(path) ? [{ path, ground: restriction }] : [];
    if (rules.owns(stage, path)) return [];
    const isBaseTest =
      rules.areaOf(path) === 'tests' &&
      (sinceParent.get(path) ?? (kind === 'deleted' ? 'added' : 'modified')) !== 'added';
    return [{ path, ground: isBaseTest && stage.writes.includes('source') ? 'expectation' : 'area' }];
  });
}

/**
 * Whether the verifier may add a path to the scope. It must be a single file that is outside the scope, or that is
 * under `do_not_modify` for a reason that the verifier quotes.
 */
export function mayWiden(scope: Scope, path: string, isQuoted = false): boolean {
  const isOneFile =
    !/[*?{]|\/$/.test(path) && !posix.isAbsolute(path) && posix.normalize(cleanPattern(path)) === cleanPattern(path);
  const restriction = rulesOf(scope).restrictionOf(cleanPattern(path));
  return (
    isOneFile && !/^[./]*$/.test(path) && (restriction === 'outside' || (restriction === 'left-alone' && isQuoted))
  );
}

/**
 * YAML for the story's whole `scope` with these paths allowed, to paste over the old one. A path in `blocked_paths`
 * gets a comment, since no story can allow it.
 */
export function suggestScope(plan: Plan, paths: string[]): string | undefined {
  const { modify = [], do_not_modify = [] } = plan.story.scope ?? {};
  const { restrictionOf } = rulesOf(scopeOf(plan));
  const blocked = paths.filter((path) => restrictionOf(path) === 'blocked');
  const wanted = paths.filter((path) => ['outside', 'left-alone'].includes(restrictionOf(path) ?? ''));
  const inScope = rulesOf({ ...scopeOf(plan), leftAlone: [] });
  const added = wanted.filter((path) => inScope.restrictionOf(path));
  const isOpened = (path: string): boolean => wanted.some(pathMatcher([path]));
  // An item may name several paths, of which the others stay closed.
  const kept = do_not_modify.flatMap((item) =>
    pathsIn([item]).some(isOpened)
      ? pathEntries(item).flatMap(({ path, reason }) =>
          isOpened(path) ? [] : `\`${path}\`${reason ? ` (${reason})` : ''}`,
        )
      : item,
  );
  const open = [...new Set([...(modify.length === 0 && added.length > 0 ? ['.'] : modify), ...added])];
  const scope = { ...(open.length > 0 && { modify: open }), ...(do_not_modify.length > 0 && { do_not_modify: kept }) };
  const lines = [
    ...blocked.map((path) => `# ${oneLine(path)} is closed by blocked_paths in the config, not by the story`),
    ...(wanted.length > 0 ? [stringify({ scope }).trimEnd()] : []),
  ];
  return lines.join('\n') || undefined;
}

/** Whether some path exists that this stage could write. A test dependency alone is no work for a tester. */
export function hasWorkToDo(scope: Scope, stage: Stage): boolean {
  const rules = rulesOf(scope);
  const counts = (path: string): boolean =>
    rules.areaOf(path) !== 'manifests' || stage.writes.includes('source') || stage.writes.length === 1;
  return probePaths(scope).some((path) => !rules.restrictionOf(path) && rules.owns(stage, path) && counts(path));
}

// Whether two sets of globs overlap is hard in general, so this tries an example of each area inside each scope entry.
function probePaths(scope: Scope): string[] {
  const examples = (pattern: string, extension: string): string[] => {
    const path = cleanPattern(pattern)
      .replace(/\{([^,}]*)[^}]*\}/g, '$1')
      .replace(/\*\*\//g, '')
      .replace(/\.\*$/, extension)
      .replace(/\*+|\?/g, 'x');
    return posix.extname(path) && !pattern.endsWith('/') ? [path] : [posix.join(path, `x${extension}`)];
  };
  const entries = [...(scope.modify ?? ['.']), ...scope.widened, ...scope.grants.map(({ path }) => path)];
  const areas = ['.', '*.md', ...scope.tests, ...scope.inlineTests, ...scope.documents];
  return entries.flatMap((entry) => {
    const extension = /\.\w+$/.exec(entry)?.[0] ?? '.x';
    const isFile = !/[*?{]/.test(entry) && posix.extname(entry) !== '' && !entry.endsWith('/');
    if (isFile) return [cleanPattern(entry)];
    const folder = cleanPattern(entry.replace(/[^/]*[*?{].*$/, ''));
    const inAreas = areas.flatMap((area) => examples(area, extension));
    return [...examples(entry, extension), ...inAreas, ...inAreas.map((path) => posix.join(folder, path))];
  });
}
