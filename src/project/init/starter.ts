import type { Config } from '../config/schema.js';
import type { Sign, Survey } from './survey.js';

export type Commands = Partial<
  Pick<Config, 'test_command' | 'test_report' | 'test_selection_command' | 'setup_command' | 'check_commands'>
>;
export type Settings = Commands &
  Partial<
    Pick<Config, 'tests_dir' | 'inline_tests' | 'source_dirs' | 'architecture_docs' | 'base_branch' | 'commit_message'>
  >;

/** The commands that a starter proposes for one project. */
export interface Match {
  name: string;
  commands: Commands;
  /** Commands that would prove more, and are adopted only if they are seen to work. */
  guess?: Commands;
  /** The project's own test command, which writes no report. */
  plain?: string;
}

export interface Starter {
  /** Matches its language's source files. When several starters fit, the one with the most such files wins. */
  code: RegExp;
  /** Where this language's tests usually go, even if the project has none yet. */
  tests?: string[];
  inlineTests?: string[];
  match(survey: Survey): Match | undefined;
}

export interface Check {
  when: Sign;
  command: string;
}
