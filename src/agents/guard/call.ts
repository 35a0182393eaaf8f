import type { Variables } from './words.js';

/** One program that a command line runs. */
export interface Call {
  /** The program's name, without its folder. */
  program: string;
  args: string[];
  variables: Variables;
  cwd: string;
  stdin: string;
}

interface Arguments {
  operands: string[];
  /** Each option with its value. Short options in a bundle are listed one by one. */
  options: [name: string, value: string][];
  has(names: string): boolean;
  values(names: string): string[];
}

/**
 * Reads arguments as getopt does. `valued` is a space-separated list of the options that take a value. With `leading`,
 * the first operand ends the options, as it does for a program that runs another program.
 */
export function readArguments(args: readonly string[], valued = '', leading = false): Arguments {
  const takesValue = new Set(valued.split(' '));
  const options: Arguments['options'] = [];
  const operands: string[] = [];
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (arg === '--') operands.push(...rest.splice(0));
    else if (!/^-./.test(arg)) operands.push(arg, ...(leading ? rest.splice(0) : []));
    else if (arg.startsWith('--') || takesValue.has(arg.replace(/=.*/s, ''))) {
      const [name = '', value] = arg.split(/=(.*)/s);
      options.push([name, value ?? (takesValue.has(name) ? (rest.shift() ?? '') : '')]);
    } else {
      for (let at = 1; at < arg.length; at++) {
        const name = `-${arg[at]}`;
        options.push([name, takesValue.has(name) ? arg.slice(at + 1) || (rest.shift() ?? '') : '']);
        if (takesValue.has(name)) break;
      }
    }
  }
  const values = (names: string): string[] =>
    options.filter(([name]) => names.split(' ').includes(name)).map(([, value]) => value);
  return { operands, options, values, has: (names) => values(names).length > 0 };
}

/** Looks a program up in a table. A name such as `constructor` must not find an inherited property. */
export function entryFor<T>(table: Record<string, T>, name: string): T | undefined {
  return Object.hasOwn(table, name) ? table[name] : undefined;
}
