// Module hooks that let the scorecard use the tests' TypeScript support without jest.
import { fileURLToPath } from 'node:url';
import { transformFile } from '@swc/core';

export const resolve = (specifier, context, next) =>
  next(specifier, context).catch(() => next(specifier.replace(/\.js$/, '.ts'), context));

export async function load(url, context, next) {
  if (!url.endsWith('.ts')) return next(url, context);
  const options = { swcrc: false, jsc: { parser: { syntax: 'typescript' }, target: 'es2022' } };
  return { format: 'module', source: (await transformFile(fileURLToPath(url), options)).code, shortCircuit: true };
}
