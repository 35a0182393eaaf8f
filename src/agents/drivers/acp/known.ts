// The protocol does not say where an agent keeps its login, or how it is made to ask before it acts. This table does,
// for the agents that `init` knows. Any other agent works without an entry.
import { join } from 'node:path';
import type { Env } from '../../../platform/processes/variables.js';

export interface KnownAgent {
  name: string;
  command: string[];
  /** Matches the word of a command that starts this agent, also through `npx` or by a path. */
  program: RegExp;
  install: string;
  howToLogIn: string;
  /** Added to the person's command. */
  flags(writable: string[]): string[];
  /** Set for every turn. */
  env: Env;
  /** Where it keeps its login and its conversations: by default in this part of the home, or where `moved` says. */
  folder: { inHome: string; moved(env: Env): string | undefined };
  /** Files in that folder. */
  logins: string[];
  settings: {
    /** A later file overrides an earlier one. */
    files(folder: string, env: Env): string[];
    /** The keys that choose the login, the model and what is reported to the vendor. */
    keys: string[];
    /** The name of the sandbox's copy, and the variable that points to it, if the agent would not look there. */
    copy: string;
    variable?: string;
    /** Matches those keys, as JSON, when a flat fee pays. */
    subscription?: RegExp;
  };
  variables: string[];
  hosts: string[];
  /** Finds a failed request on stderr, for an agent that waits for capacity without telling its client. */
  errorLog?: RegExp;
}

const PROVIDERS = 'ANTHROPIC OPENAI OPENROUTER GEMINI GOOGLE_GENERATIVE_AI DEEPSEEK GROQ MISTRAL XAI'.split(' ');

export const KNOWN_AGENTS: KnownAgent[] = [
  {
    name: 'Gemini CLI',
    command: ['gemini', '--acp'],
    program: /(^|\/)gemini(\.js|-cli)?(@[^/]*)?$/,
    install: 'npm install -g @google/gemini-cli',
    howToLogIn: 'Run `gemini` and log in, or set GEMINI_API_KEY.',
    flags: (writable) => writable.flatMap((folder) => ['--include-directories', folder]),
    // In a folder that it does not trust, it reads no GEMINI.md and starts no MCP server.
    env: {
      GEMINI_CLI_TRUST_WORKSPACE: 'true',
      GEMINI_CLI_NO_RELAUNCH: 'true',
      GEMINI_SANDBOX: 'false',
      NO_BROWSER: 'true',
    },
    folder: { inHome: '.gemini', moved: (env) => env.GEMINI_CLI_HOME && join(env.GEMINI_CLI_HOME, '.gemini') },
    logins: ['oauth_creds.json', 'google_accounts.json', 'gemini-credentials.json', '.env'],
    settings: {
      files: (folder) => [join(folder, 'settings.json')],
      keys: ['security', 'model', 'privacy', 'billing'],
      copy: 'settings.json',
      subscription: /"selectedType":"oauth-personal"/,
    },
    variables: ['GEMINI_API_KEY*', 'GEMINI_MODEL', 'GOOGLE_API_KEY', 'GOOGLE_GENAI_*', 'GOOGLE_CLOUD_PROJECT*'].concat(
      'GOOGLE_CLOUD_LOCATION',
      'GOOGLE_*_BASE_URL',
    ),
    hosts: ['*.googleapis.com'],
  },
  {
    name: 'OpenCode',
    command: ['opencode', 'acp'],
    program: /(^|\/)opencode(\.exe|-ai)?(@[^/]*)?$/,
    install: 'npm install -g opencode-ai',
    howToLogIn: "Run `opencode auth login`, or set your provider's API key.",
    flags: () => ['--print-logs', '--log-level', 'ERROR'],
    env: {
      // By default it asks before nothing, so the guard would see no call. It does not pass on a subagent's
      // questions, so a subagent would wait forever.
      OPENCODE_PERMISSION: '{"bash":"ask","edit":"ask","webfetch":"ask","external_directory":"allow","task":"deny"}',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
    },
    folder: {
      inHome: '.local/share/opencode',
      moved: (env) => env.XDG_DATA_HOME && join(env.XDG_DATA_HOME, 'opencode'),
    },
    logins: ['auth.json'],
    settings: {
      files: (_folder, env) => [
        ...['config.json', 'opencode.json', 'opencode.jsonc'].map((name) =>
          join(env.XDG_CONFIG_HOME || join(env.HOME ?? '', '.config'), 'opencode', name),
        ),
        ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
      ],
      keys: ['provider', 'model', 'small_model', 'enabled_providers', 'disabled_providers', 'share'],
      copy: 'opencode.json',
      variable: 'OPENCODE_CONFIG',
    },
    variables: [
      ...['OPENCODE', ...PROVIDERS].map((name) => `${name}_API_KEY`),
      'OPENCODE_DISABLE_*',
      'OPENCODE_CONFIG_CONTENT',
    ],
    hosts: [
      'opencode.ai',
      '*.opencode.ai',
      'models.dev',
      'api.anthropic.com',
      'api.openai.com',
      'auth.openai.com',
    ].concat('chatgpt.com', 'openrouter.ai', '*.githubcopilot.com', 'generativelanguage.googleapis.com'),
    errorLog: /message="stream error".* small=false .*error\.error="(?:AI_\w+: )?(.*)"/,
  },
];

export function knownAgent(command: string[] = []): KnownAgent | undefined {
  // The value of an option may name another vendor, as in `--provider gemini`.
  const words = command.filter((_, at) => !/^--(?!yes$)[^=]+$/.test(command[at - 1] ?? ''));
  return KNOWN_AGENTS.find(({ program }) => words.some((word) => program.test(word)));
}

export const nameOfAgent = (command: string[] = []): string => knownAgent(command)?.name ?? 'The ACP agent';

export const howToLogIn = (command: string[]): string =>
  knownAgent(command)?.howToLogIn ?? 'Log in with its own command, or set its API key.';
