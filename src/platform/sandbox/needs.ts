/** A login in JSON. An item in the macOS keychain outranks the file, as it does for the CLI. */
export interface StoredLogin {
  file: string;
  keychain?: KeychainItem;
}

export interface KeychainItem {
  service: string;
  account: string;
}

/** The folder in which an agent's CLI keeps its login and its conversations. In a sandbox, each conversation has its own. */
export interface AgentFolder {
  /** Tells the CLI where the folder is, as CLAUDE_CONFIG_DIR does. The sandbox sets it. */
  variable?: string;
  /** The variable names this file in the folder, and not the folder itself. */
  pointsTo?: string;
  /** For a CLI with no variable of its own for the folder: where in the home it appears. */
  inHome?: string;
  /** Each that exists is lent under its file's base name, and a renewed one is written back. */
  logins: StoredLogin[];
  /** Contents by file name, such as the part of the person's settings that a turn needs. Never written back. */
  files?: Record<string, string>;
}

/** What an agent's CLI needs inside a sandbox, beyond its program and the variables that its driver sets. */
export interface SandboxNeeds {
  folder?: AgentFolder;
  /** Variables of the person's shell. `*` stands for any text. */
  variables: string[];
  /** Where its model and its login are: `api.example.com`, `*.example.com`, or a URL, which may be a private one. */
  hosts: string[];
  /** Exits 0 if the CLI starts and finds its login. It spends nothing. */
  loginCheck?: { argv: string[]; env: Record<string, string> };
}
