import { Option, type Command } from 'commander';
import { examples, lazy } from './lazy.js';

const JSON_HELP = "print the run's status as JSON";
const NO_WAIT_HELP = 'exit with 3 if the run pauses, as at a usage limit; it still resumes by itself';
const EXIT_CODES = `
Exit codes: 0 completed, 1 refused, 2 it needs a person, 3 paused, 4 cancelled.
Ctrl-C stops following (130) and leaves the run going.`;

export function runCommands(program: Command): void {
  const onRun = (name: string, description: string): Command =>
    program.command(name).description(description).argument('<id>', "the story's id");

  program
    .command('run')
    .description('start stories (planned changes) and show their progress; one that has stopped is resumed')
    .argument('[story...]', 'ids or paths')
    .option('--all', 'every story that is not completed, merged or cancelled')
    .option('--until <time>', 'start no agent after this: 07:00, 8h, or a date and time')
    .option('--max-cost <usd>', 'start no agent once these stories together have spent this much')
    .option('-m, --message <text>', 'make a story of this text, and run it on the quick pipeline')
    .option('--issue <number>', 'plan this issue as `plan --yes` does, and run its story')
    .option('--pipeline <name>', 'use this pipeline: story, quick, refactor, docs or one of your own')
    .option('--agent <driver>', 'use this agent in every stage: claude, codex, acp or command')
    .option('--model <name>', "use this model in every stage, except those with another vendor's agent")
    .option('--effort <level>', 'use this effort in every stage: low, medium, high, xhigh or max')
    .option('--pool', 'hand pushed stories to any free worker on the cluster')
    .option('--at <time>', 'check the stories now, and start them then: 22:00, 3h, or a date and time')
    // The engine passes this flag to the commands that it starts on a schedule.
    .addOption(new Option('--scheduled <since>').argParser(Number).hideHelp())
    .option('--detach', 'start, and return at once')
    .option('--no-wait', NO_WAIT_HELP)
    .option('--base <ref>', 'where the branch starts (default: base_branch, or the default branch)')
    .option('--allow-red', 'go on although tests already fail on the base')
    .option('--json', `${JSON_HELP}; a list, for several`)
    .addHelpText('after', EXIT_CODES)
    .addHelpText(
      'after',
      examples(
        'storyrun run story-001',
        'storyrun run -m "An empty title gives an empty slug, and no error"',
        'storyrun run -m "The README says how to run the tests" --pipeline docs',
        'storyrun run --issue 12',
        'storyrun run story-001 --model sonnet --effort medium',
        'storyrun run story-002 story-003 --detach',
        'storyrun run --all --until 07:00 --max-cost 100',
      ),
    )
    .action(lazy(() => import('../commands/run.js')));

  program
    .command('digest')
    .description('sum up the latest batch of stories: what to review, what needs you, what it cost')
    .argument('[batch]', "an earlier batch's id")
    .option('--json', 'print it as JSON')
    .addHelpText('after', examples('storyrun digest', 'storyrun digest batch-002 --json'))
    .action(lazy(() => import('../commands/digest.js')));

  onRun('wait', 'follow a run until it completes, needs a person or is cancelled')
    .option('--no-wait', NO_WAIT_HELP)
    .option('--json', JSON_HELP)
    .addHelpText('after', EXIT_CODES)
    .addHelpText('after', examples('storyrun wait story-001 --json'))
    .action(lazy(() => import('../commands/wait.js')));

  onRun('pause', 'pause a run when its running step ends')
    .option('--now', 'interrupt the step; its work is kept')
    .option('--json', JSON_HELP)
    .addHelpText('after', examples('storyrun pause story-001 --now'))
    .action(lazy(() => import('../commands/pause.js')));

  onRun('resume', 'go on with a stopped run, taking up edits to its story, config and worktree')
    .option('--stage <name>', 'continue from this stage; the automatic checks still run')
    .option('--skip', 'for a build whose sprint is out of attempts: go on to the next sprint')
    .option('--allow-red', 'go on although tests already fail on the base')
    .option('--json', JSON_HELP)
    .addHelpText('after', examples('storyrun resume story-001', 'storyrun resume story-001 --stage tester'))
    .action(lazy(() => import('../commands/resume.js')));

  onRun('cancel', "end a run's processes and save its work; `run` starts it again")
    .option('--force', 'for a run in the pool: end it even if no worker answers')
    .option('--json', JSON_HELP)
    .addHelpText('after', examples('storyrun cancel story-001'))
    .action(lazy(() => import('../commands/cancel.js')));

  onRun('steer', 'send a message to the agent that is working, or to the next one; the verifier sees it too')
    .argument('<text...>', 'the message')
    .option('--json', JSON_HELP)
    .addHelpText('after', examples('storyrun steer story-001 "Use the existing parser; add no dependency"'))
    .action(lazy(() => import('../commands/steer.js')));

  onRun('reopen', 'send a completed story back for more work, on top of its branch')
    .option('--note <text>', 'what is still wanted; - is stdin')
    .option('--note-file <file>', 'take the note from a file; - is stdin')
    .option('--stage <name>', 'begin at this writing stage, and leave out those before it')
    .option('--json', JSON_HELP)
    .addHelpText(
      'after',
      examples(
        'storyrun reopen story-001 --note "Empty titles should throw"',
        'storyrun reopen story-001 --stage documenter --note-file review.txt',
      ),
    )
    .action(lazy(() => import('../commands/reopen.js')));
}
