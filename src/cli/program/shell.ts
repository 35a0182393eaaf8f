import { Argument, type Command } from 'commander';
import { examples } from './lazy.js';

export function shellCommands(program: Command): void {
  program
    .command('completion')
    .description("print a script that completes commands, flags and ids; load it from your shell's start-up file")
    .addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish']))
    .addHelpText(
      'after',
      examples(
        'source <(storyrun completion bash)',
        'source <(storyrun completion zsh)',
        'storyrun completion fish | source',
      ),
    )
    .action(async (shell: 'bash' | 'zsh' | 'fish') => console.log((await import('../completion.js')).SCRIPTS[shell]));

  program
    .command('complete-words', { hidden: true })
    .argument('[word...]')
    .action(async (words: string[]) => {
      for (const word of await (await import('../completion.js')).completions(program, words)) console.log(word);
    });
}
