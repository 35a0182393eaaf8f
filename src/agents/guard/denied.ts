import { basename } from 'node:path';
import { readArguments, type Call } from './call.js';
import { isKnown } from './machine.js';

/** The storyrun commands that an agent may run. This is an allow list, so that a new command is refused by default. */
const READ_ONLY_COMMANDS = ['check', 'browse', 'status', 'logs', 'diff', 'report', 'validate', 'stats', 'help'];

export function controlRefusal({ program, args }: Call, more: string[] = []): string | undefined {
  if (!/^storyrun(\.js)?$/.test(program)) return undefined;
  const { operands, has } = readArguments(args, '-m --note');
  const [verb] = operands;
  if (verb === undefined || [...READ_ONLY_COMMANDS, ...more].includes(verb) || has('-h --help')) return undefined;
  const command = isKnown(verb) ? `\`storyrun ${verb}\`` : 'This storyrun command';
  return `${command} is for the person, not for a turn. You may run: ${READ_ONLY_COMMANDS.map((name) => `storyrun ${name}`).join(', ')}.`;
}

/** Whether `args` starts with these words. Options may stand between the words, each with or without a value. */
function startsWith(args: string[], [word, ...words]: string[], afterOption = false): boolean {
  const [arg, ...rest] = args;
  if (word === undefined || arg === undefined) return word === undefined;
  if (arg === word) return startsWith(rest, words);
  if (arg.startsWith('-')) return startsWith(rest, [word, ...words], !arg.includes('='));
  return afterOption && startsWith(rest, [word, ...words]);
}

export function deniedRefusal({ program, args }: Call, denyCommands: string[]): string | undefined {
  const denied = denyCommands.find((command) => {
    const [name = '', ...words] = command.trim().split(/\s+/);
    return basename(name) === program && startsWith(args, words);
  });
  return (
    denied &&
    `This project does not let this stage run \`${denied}\`. Go on without it, or say why you cannot in blocked.json in your outputs folder.`
  );
}
