/** Without this file, `npm pack` ships the stories and reports of a package that has no `files` list. */
export const NPM_IGNORE = { path: '.harness/.npmignore', text: '*\n' };
