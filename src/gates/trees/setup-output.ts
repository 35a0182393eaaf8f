// Classifies what a setup leaves in a tree. Dependencies stay valid when the source changes, but anything else may have
// been built from it.
const DEPENDENCIES =
  /(^|\/)(node_modules|bower_components|\.?venv|\.?env|\.tox|\.nox|\.pixi|__pypackages__|site-packages|[^/]+\.egg-info|vendor|_?deps|\.bundle|Pods|\.yarn|\.pnp\.[^/]+|\.pnpm-store|\.npm|\.husky|\.gradle|\.m2|\.dart_tool)(\/|$)/;
const CACHES = /(^|\/)(__pycache__|\.pytest_cache|\.mypy_cache|\.eslintcache|[^/]+\.(pyc|tsbuildinfo))\/?$/;
const RECORDS = /(^|\/)(\.[^/.]+|[^/]+\.(log|lock|stamp|txt|pid|db|sqlite3?)|[^/]+-lock\.\w+|\.env\.[^/]+)$/;
const INSTALLS_A_COPY = /\bpip3?\s+install\s(?:[^;&|]*\s)?(?<!(?:-e|--editable)\s+)["']?\.(?:[\s["']|$)/;

export const holdsDependencies = (path: string): boolean => DEPENDENCIES.test(path);

/** Such caches go by a file's size and time in whole seconds, so they can mistake one version for another. */
export const isCache = (path: string): boolean => CACHES.test(path);

/** Whether a path may have been built from the source. A folder's path must end in a slash. */
export const mayBeBuilt = (path: string): boolean => !holdsDependencies(path) && !RECORDS.test(path);

/** `pip install .` puts a copy of the source among the dependencies. */
export const installsSource = (setupCommand: string): boolean => INSTALLS_A_COPY.test(setupCommand);
