// Splits a shell command line into steps, and finds out whether it can fail.
import { parse, type Command, type Statement, type SyntaxNode } from 'unbash';

const ALWAYS_PASSES = /^((\S*\/)?(true|set|echo|printf|tee|cat|tail|head|sleep|pwd|ls)( |$)|:( |$)|exit 0$)/;
/** A bare `exit` hands on the last command's status. */
const MAY_EXIT_FAILING = /(^|[\s;&|({])exit(?! +0\b)([\s;&|)}]|$)/;

export const unquoted = (word: string): string => word.replace(/["']/g, '');

/** The steps of `a && b`, as words that keep their quotes. Undefined for anything more involved. */
export function stepsOf(line: string): string[][] | undefined {
  const { commands, errors } = parse(line);
  const [first, second] = commands;
  if (errors?.length || second || /[`(]/.test(line)) return undefined;
  if (!first) return [];
  const { command } = first;
  const steps = command.type === 'AndOr' && !command.operators.includes('||') ? command.commands : [command];
  const isPlain = (step: SyntaxNode): step is Command => step.type === 'Command' && step.name?.text !== 'cd';
  if (!steps.every(isPlain)) return undefined;
  return steps.map(({ prefix, name, suffix }) =>
    [...prefix, ...(name ? [name] : []), ...suffix].map(({ pos, end }) => line.slice(pos, end)),
  );
}

/** True for `echo ok`, `jest || true`, `jest; exit 0` and `jest | tee log`. */
export function cannotFail(line: string): boolean {
  if (MAY_EXIT_FAILING.test(line)) return false;
  const [errexit, pipefail] = [/\bset -\w*e|errexit/.test(line), /pipefail/.test(line)];

  // Nothing waits for a command that is sent to the background.
  const allPass = (list: readonly Statement[]): boolean =>
    list.slice(errexit ? 0 : -1).every(({ background, command }) => background || passes(command));

  function passes(node: SyntaxNode): boolean {
    switch (node.type) {
      case 'Command':
        return ALWAYS_PASSES.test([node.name, ...node.args].map((word) => word?.text).join(' '));
      case 'Pipeline':
        return (
          !node.prefixes.some(({ type }) => type === 'Negation') && node.commands.slice(pipefail ? 0 : -1).every(passes)
        );
      case 'AndOr':
        return node.commands
          .map(passes)
          .reduce((left, right, at) => (node.operators[at - 1] === '&&' ? left && right : left || right));
      case 'Redirected':
        return passes(node.command);
      case 'Subshell':
        return allPass(node.body.commands);
      default:
        return false;
    }
  }

  const { commands, errors } = parse(line);
  return !errors?.length && allPass(commands);
}
