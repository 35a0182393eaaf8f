type Variables = Record<string, string>;

// A runner that finds these takes itself for a child of another, and reports to it. The git ones aim at another repository.
const INHERITED_CONTEXT =
  /^(NODE_TEST_(CONTEXT|WORKER_ID)|JEST_WORKER_ID|VITEST(_(WORKER_ID|POOL_ID|MODE))?|PYTEST_(CURRENT_TEST|XDIST_WORKER.*)|GIT_(DIR|WORK_TREE|INDEX_FILE|PREFIX|COMMON_DIR|OBJECT_DIRECTORY))$/;

const VOLATILE = [
  /^(_|PWD|OLDPWD|SHLVL|LINES|COLUMNS|PS\d|PROMPT.*|HIST.*|LS_?COLORS|INIT_CWD)$/,
  /^(TERM|TERM_.*|TERMINAL_.*|COLORTERM|COLORFGBG|TTY|GPG_TTY|WINDOW|WINDOWID|STY|TMUX.*|ZELLIJ.*)$/,
  /^(ITERM|KITTY|WEZTERM|ALACRITTY|KONSOLE|GNOME_TERMINAL|GHOSTTY|VTE|VSCODE|WT|STARSHIP|ATUIN|DIRENV|SSH)_/,
  /^(XDG_(SESSION_.*|VTNR|SEAT)|DBUS_SESSION_BUS_ADDRESS|SECURITYSESSIONID|INVOCATION_ID|JOURNAL_STREAM|SYSTEMD_EXEC_PID)$/,
  /^(STORYRUN_.*|npm_(command|lifecycle_.*))$/,
];

const without = (env: Variables, unwanted: RegExp[]): Variables =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !unwanted.some((pattern) => pattern.test(name))));

/** `env` with the configured variables on top. Each may use `${NAME}` for one of `env` or an earlier one. */
export function withVariables(env: Variables, configured: Variables): Variables {
  const result = without(env, [INHERITED_CONTEXT]);
  for (const [name, value] of Object.entries(configured)) {
    result[name] = value.replace(/\$\{(\w+)\}/g, (_, used: string) => result[used] ?? '');
  }
  return result;
}

/** What a result may depend on: all but the variables that differ between two terminals of one person. */
export function stableVariables(env: Variables): [string, string][] {
  return Object.entries(without(env, [INHERITED_CONTEXT, ...VOLATILE])).sort(([a], [b]) => (a < b ? -1 : 1));
}

export type Env = Record<string, string>;
