import { stringify } from 'yaml';
import { configSchema, type AgentConfig } from '../config/schema.js';
import type { Settings } from './starter.js';

/** The keys in the order in which they are written. A key with no value is written as a comment, with this example. */
const EXAMPLES: Record<keyof Settings, string | string[]> = {
  test_command: '',
  test_report: 'junit.xml',
  test_selection_command: './run-test {file}',
  setup_command: './install-dependencies',
  check_commands: ['./lint'],
  tests_dir: ['test/'],
  inline_tests: [],
  source_dirs: ['src/'],
  architecture_docs: ['docs/architecture.md'],
  base_branch: 'main',
  commit_message: '{id}: {title}',
};

export const SETTING_KEYS = Object.keys(EXAMPLES) as (keyof Settings)[];

const LEFT_OUT = 'These failed when init tried them. Add each to the list once it passes:\n';

const entry = (key: string, value: unknown): string => stringify({ [key]: value }, { lineWidth: 0 });

const commented = (text: string): string => text.replace(/^(?=.)/gm, '# ');

/** Who works and who judges. `suggested` is a verifier that is written as a comment. */
export interface Team {
  agent?: AgentConfig;
  verifier?: AgentConfig;
  suggested?: AgentConfig;
}

function teamBlocks({ agent, verifier, suggested }: Team): string[] {
  const inline = (value: AgentConfig): string => stringify(value, { collectionStyle: 'flow', lineWidth: 0 });
  const judge = verifier ?? suggested;
  const stages = judge ? `stages:\n  verifier:\n    agent: ${inline(judge)}` : '';
  return [
    ...(agent && agent.driver !== 'claude' ? [`# The agent for all stages\nagent: ${inline(agent)}`] : []),
    ...(judge ? [`# Another vendor's agent judges the work\n${verifier ? stages : commented(stages)}`] : []),
  ];
}

/** `leftOut` are checks that failed when they were tried. */
export function configText(settings: Settings, leftOut: string[] = [], team: Team = {}): string {
  const blocks = SETTING_KEYS.filter((key) => settings[key] ?? EXAMPLES[key].length).map((key) => {
    const text = settings[key] ? entry(key, settings[key]) : commented(entry(key, EXAMPLES[key]));
    const later =
      key === 'check_commands' && leftOut.length > 0 ? commented(LEFT_OUT + stringify(leftOut, { lineWidth: 0 })) : '';
    return `# ${configSchema.shape[key].description}\n${text}${later}`;
  });
  const head = [
    '# yaml-language-server: $schema=schemas/config.json',
    '# Only test_command is required. `storyrun doctor` tries these settings in a clean clone.',
  ];
  return [`${head.join('\n')}\n`, ...blocks, ...teamBlocks(team)].join('\n');
}
