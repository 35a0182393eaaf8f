import { pathMatcher } from '../../platform/files/patterns.js';

/** What `init` knows of a project. Paths are relative to it. */
export interface Survey {
  /** Every file that git does not ignore. */
  files: string[];
  /** The files that a fresh clone will have. */
  committed: string[];
  /** Committed files in the folders above the project, by name alone: a workspace keeps its lock file there. */
  above: string[];
  /** The text of the files that `WORTH_READING` names. */
  texts: Record<string, string>;
  /** The titles of recent commits. */
  subjects: string[];
}

export const MANIFESTS = [
  'package.json',
  '{pyproject.toml,setup.py,setup.cfg,pytest.ini,tox.ini,requirements*.txt}',
  'go.mod',
  'Cargo.toml',
  'pom.xml',
  '{build,settings}.gradle{,.kts}',
  '{Makefile,makefile,GNUmakefile}',
];

export const WORTH_READING = [
  ...MANIFESTS,
  '{*requirements*.txt,requirements/*.txt,uv.lock,poetry.lock}',
  '{**/package.json,pnpm-workspace.yaml}',
  '{manage.py,**/settings.py,**/settings/*.py}',
  '{.github/workflows/*,.gitlab-ci.yml}',
];

/** A condition that holds when one of the files exists and, if `saying` is given, its text matches. */
export interface Sign {
  files: string[];
  saying?: RegExp;
}

export function shows({ files, texts }: Survey, sign: Sign): boolean {
  return files.filter(pathMatcher(sign.files)).some((file) => sign.saying?.test(texts[file] ?? '') ?? true);
}

export const inFreshTree = ({ committed, above }: Survey, name: string): boolean =>
  committed.includes(name) || above.includes(name);
