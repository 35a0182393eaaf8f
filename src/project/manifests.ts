import { pathMatcher } from '../platform/files/patterns.js';

const JAVASCRIPT = [
  '{package,package-lock,npm-shrinkwrap}.json',
  'pnpm-{lock,workspace}.yaml',
  '{yarn.lock,bun.lock,bun.lockb,deno.json,deno.jsonc,deno.lock}',
];
const PYTHON = [
  '{pyproject.toml,setup.py,setup.cfg,Pipfile,pixi.toml}',
  '{Pipfile,poetry,uv,pdm,pixi}.lock',
  '{*requirements*,constraints,requirements/*}.{txt,in}',
  'environment.{yml,yaml}',
];
const JVM = [
  '{pom.xml,build.sbt,deps.edn,project.clj,gradle.lockfile,libs.versions.toml}',
  '{build,settings}.gradle{,.kts}',
];
const DOTNET = ['*.{csproj,fsproj,vbproj}', '{packages.lock.json,packages.config,Directory.Packages.props}'];
const OTHERS = [
  'go.{mod,sum,work,work.sum}',
  'Cargo.{toml,lock}',
  '{Gemfile,Gemfile.lock,*.gemspec}',
  'composer.{json,lock}',
  'mix.{exs,lock}',
  'pubspec.{yaml,lock}',
  '{Package.swift,Package.resolved,Podfile,Podfile.lock}',
  '{conanfile.txt,conanfile.py,conan.lock,vcpkg.json}',
  '{*.cabal,stack.yaml,stack.yaml.lock}',
];

const matchesManifest = pathMatcher(
  [...JAVASCRIPT, ...PYTHON, ...JVM, ...DOTNET, ...OTHERS].map((name) => `**/${name}`),
);

/**
 * Whether a path is a manifest or lock file, which decide what a setup installs. A workspace's may be above the
 * project.
 */
export const isManifest = (path: string): boolean => matchesManifest(path.replace(/^(\.\.\/)+/, ''));
