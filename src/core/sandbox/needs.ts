/** The folder in which an agent's CLI keeps its login and its conversations. In a sandbox, each conversation has its own. */
export interface AgentFolder {
  /** Tells the CLI where the folder is, as CLAUDE_CONFIG_DIR does. The sandbox sets it. */
  variable: string;
  /** JSON files, by absolute path. Each that exists is lent under its base name, and a renewed one is written back. */
  logins: string[];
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
}
