import { resolve } from 'node:path';
import type { Command } from 'commander';
import { listFolder } from '../platform/files/files.js';
import { looseSettings } from '../project/config/loose.js';
import { isStoryFile, storyIdOf } from '../project/stories/file-names.js';
import { findProjectFolders, runIds } from '../run/handle/locate.js';

// Each script only passes on the words before the cursor, so it stays valid after an upgrade.
export const SCRIPTS = {
  bash: `_storyrun() {
  local word
  COMPREPLY=()
  while IFS= read -r word; do
    [[ $word == "\${COMP_WORDS[COMP_CWORD]}"* ]] && COMPREPLY+=("$word")
  done < <(storyrun complete-words -- "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _storyrun storyrun`,
  zsh: `_storyrun() {
  local -a found=(\${(f)"$(storyrun complete-words -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  compadd -a found || _files
}
compdef _storyrun storyrun`,
  fish: `complete -c storyrun -f -a '(set -l word (commandline -ct); storyrun complete-words -- (commandline -opc)[2..] "$word" 2>/dev/null)'
complete -c storyrun -F -n 'string match -q "*/*" -- (commandline -ct)'`,
};

/** Only plain names are offered, since a file's name could hold anything and ends up on the person's command line. */
const isPlain = (word: string): boolean => /^[\w][\w.-]*$/.test(word);

async function idsFor(argument: string): Promise<string[]> {
  if (argument !== 'id' && argument !== 'story') return [];
  const place = await findProjectFolders();
  if (argument === 'id') return (await runIds(place)).filter(isPlain);
  const { stories_dir = '.harness/stories' } = await looseSettings(place.project, ['stories_dir']);
  const files = await listFolder(resolve(place.project.root, stories_dir));
  return files.filter(isStoryFile).map(storyIdOf).filter(isPlain);
}

/** Returns the completions of the last of `words`, which is the one being typed. */
export async function completions(command: Command, words: string[]): Promise<string[]> {
  const [first = '', ...rest] = words;
  const inner = command.commands.find((candidate) => candidate.name() === first);
  if (inner && rest.length > 0) return completions(inner, rest);

  const help = command.createHelp();
  const options = help.visibleOptions(command);
  const takesValue = (word = ''): boolean => options.some((o) => o.required && [o.long, o.short].includes(word));
  const before = words.slice(0, -1);
  if (takesValue(before.at(-1))) return options.find(({ long }) => long === before.at(-1))?.argChoices ?? [];
  if (words.at(-1)?.startsWith('-')) return options.flatMap(({ long }) => long ?? []);
  if (command.commands.length > 0) return help.visibleCommands(command).map((candidate) => candidate.name());

  const given = before.filter((word, at) => !word.startsWith('-') && !takesValue(before[at - 1]));
  const argument = command.registeredArguments.find(({ variadic }, at) => variadic || at === given.length);
  const choices = argument?.argChoices ?? (await idsFor(argument?.name() ?? '').catch(() => []));
  return choices.filter((choice) => !given.includes(choice));
}
