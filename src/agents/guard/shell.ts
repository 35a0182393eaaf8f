import { basename } from 'node:path';
import {
  forEachChild,
  parse,
  type Assignment,
  type Command,
  type For,
  type Redirection,
  type SyntaxNode,
} from 'unbash';
import { applyBuiltin, branch } from './builtins.js';
import type { Call } from './call.js';
import { UNKNOWN, pathFrom, type Machine } from './machine.js';
import type { Write } from './places.js';
import { GAP, cwdOf, expand, joinParts, valueOf, type Variables, type WordContext } from './words.js';
import { innerOf, outputOf } from './wrappers.js';

export class ShellSyntaxError extends Error {}

interface Effects {
  /** A wrapper such as `timeout` comes first, then what it runs. */
  calls: Call[];
  redirects: Write[];
}

/** Past this many calls a loop is read once, not once for each value. */
const MAX_CALLS = 2000;

/** Follows a command line as the shell would, without running anything. */
export function effectsOf(source: string, cwd: string, machine: Machine): Effects {
  const reader = new Reader(machine);
  const env = Object.entries(machine.env).filter((entry): entry is [string, string] => entry[1] !== undefined);
  reader.visit(parse(source), new Map([...env, ['PWD', cwd], ['OLDPWD', UNKNOWN]]));
  return reader;
}

class Reader implements Effects {
  readonly calls: Call[] = [];
  readonly redirects: Write[] = [];
  private readonly functions = new Map<string, SyntaxNode>();

  constructor(private readonly machine: Machine) {}

  /** Returns what the node prints, as far as that is known. */
  visit(node: SyntaxNode, variables: Variables, stdin = UNKNOWN): string {
    const run = (child: SyntaxNode | undefined) => (within: Variables) => child && this.visit(child, within, stdin);
    switch (node.type) {
      case 'Script': {
        const [error] = node.errors ?? [];
        if (error) throw new ShellSyntaxError(error.message);
        return node.commands
          .map(run)
          .map((read) => read(variables))
          .join('\n');
      }
      case 'Statement':
        return this.visit(node.command, node.background ? new Map(variables) : variables, stdin);
      case 'Command':
        return this.command(node, variables, stdin);
      case 'Pipeline': {
        const scope = (): Variables => (node.commands.length > 1 ? new Map(variables) : variables);
        return node.commands.reduce((input, command) => this.visit(command, scope(), input), stdin);
      }
      case 'Redirected':
        return this.visit(node.command, variables, this.redirect(node.redirects, variables, stdin));
      case 'Subshell':
        return this.visit(node.body, new Map(variables), stdin);
      case 'AndOr':
        for (const [at, command] of node.commands.entries()) {
          if (node.operators[at - 1] === '||') branch(variables, [run(command)]);
          else run(command)(variables);
        }
        break;
      case 'If':
        run(node.clause)(variables);
        branch(variables, [node.then, ...node.elif, node.else].map(run));
        break;
      case 'Case':
        run(node.word)(variables);
        branch(variables, node.items.map(run));
        break;
      case 'For':
        this.loop(node, variables);
        break;
      case 'Function':
        this.functions.set(node.name.value, node.body);
        break;
      case 'CommandExpansion':
      case 'ProcessSubstitution':
        run(node.script)(new Map(variables));
        break;
      default:
        forEachChild(node, (child) => run(child)(variables));
    }
    return UNKNOWN;
  }

  private context(variables: Variables): WordContext {
    return {
      variables,
      machine: this.machine,
      substitute: (script) => this.visit(script, new Map(variables)),
      search: (node) => this.visit(node, variables),
    };
  }

  private loop({ name, wordlist, body }: For, variables: Variables): void {
    const values = wordlist?.flatMap((word) => expand(word, this.context(variables))) ?? [UNKNOWN];
    for (const value of values) {
      this.visit(body, variables.set(name.value, value));
      if (this.calls.length > MAX_CALLS) break;
    }
  }

  /** Records the files that the redirections write, and returns the standard input. */
  private redirect(redirects: readonly Redirection[], variables: Variables, stdin: string): string {
    const context = this.context(variables);
    return redirects.reduce((input, redirect) => {
      if (redirect.type === 'HereDoc') {
        return redirect.body.parts ? joinParts(redirect.body.parts, context) : redirect.body.text;
      }
      const target = redirect.target ? valueOf(redirect.target, context) : UNKNOWN;
      if (redirect.type === 'HereString') return target;
      if (!redirect.operator.includes('>')) return UNKNOWN;
      const isDescriptor = redirect.operator === '>&' && /^\d*-?$/.test(target);
      if (!isDescriptor) this.redirects.push({ path: pathFrom(cwdOf(variables), target), reach: 'content' });
      return input;
    }, stdin);
  }

  private assign(node: Assignment, variables: Variables): string {
    const isPlain = node.value.type === 'Word' && !node.append && !node.index;
    if (!isPlain) this.visit(node, variables);
    const value = isPlain ? valueOf(node.value, this.context(variables)) : UNKNOWN;
    variables.set(node.name, value);
    return `${node.name}=${value}`;
  }

  private command(node: Command, variables: Variables, stdin: string): string {
    const words = node.name ? [node.name, ...node.args] : [];
    const argv = words.flatMap((word) =>
      word.type === 'Word' ? expand(word, this.context(variables)) : this.assign(word, variables),
    );
    const input = this.redirect(node.redirects, variables, stdin);
    const assignments = node.prefix.filter((item) => item.type === 'Assignment');
    const scope = node.name && assignments.length > 0 ? new Map(variables) : variables;
    for (const assignment of assignments) this.assign(assignment, scope);

    const [name = '', ...args] = argv;
    const body = this.functions.get(name);
    if (!body) return this.call(argv, scope, input);
    // The function is removed while its body is read, so that a recursive function is read only once.
    this.functions.delete(name);
    const outer = scope.get('@') ?? UNKNOWN;
    this.visit(body, scope.set('@', args.join(GAP)), input);
    scope.set('@', outer);
    this.functions.set(name, body);
    return UNKNOWN;
  }

  private call([name, ...args]: string[], variables: Variables, stdin: string): string {
    if (name === undefined) return '';
    const program = basename(name).replace(/(?<=.)@.*/, '');
    const call = { program, args, variables: new Map(variables), cwd: cwdOf(variables), stdin };
    this.calls.push(call);
    applyBuiltin(call, variables);
    if (program === 'eval') this.visit(parse(args.join(' ')), variables, stdin);
    if (program === 'trap') this.visit(parse(args[0] ?? ''), new Map(variables));

    for (const inner of innerOf(call)) {
      const scope = program === 'builtin' || program === 'command' ? variables : new Map(variables);
      if ('script' in inner) {
        this.visit(parse(inner.script), scope.set('@', (inner.args ?? []).join(GAP)));
        continue;
      }
      for (const [key, value] of inner.variables ?? []) scope.set(key, value);
      this.call(inner.argv, scope, program === 'xargs' ? UNKNOWN : stdin);
    }
    return outputOf(call);
  }
}
