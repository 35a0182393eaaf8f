import { posix } from 'node:path';
import type { Verdict } from '../agents/outputs/schemas.js';
import { cleanPattern } from '../platform/files/patterns.js';
import { citationOf } from '../run/findings/ledger.js';
import type { StepContext } from '../run/steps/context.js';

const SHORTEST_QUOTE = 10;

const plain = (text: string): string => text.replace(/\s+/g, ' ').trim();

/**
 * Returns the precedents that a verdict cites and that really exist. They are looked up on the base, so that the story
 * cannot be its own precedent.
 */
export async function precedentsIn(
  { state, plan, workspace }: Pick<StepContext, 'state' | 'plan' | 'workspace'>,
  verdict: Verdict | undefined,
): Promise<string[]> {
  const handled = [...(verdict?.findings ?? []), ...(verdict?.weighed ?? [])];
  const found: string[] = [];
  for (const precedent of handled.flatMap(({ fix }) => fix?.choice?.precedent ?? [])) {
    const path = cleanPattern(precedent.path.replace(/(:\d+(-\d+)?)+$/, ''));
    const standard = plan.standards.find(({ name }) =>
      [name, posix.join(plan.config.standards_dir, name)].includes(path),
    );
    const text =
      standard?.text ?? (await workspace.readFile(state.base, path).catch(() => undefined))?.toString() ?? '';
    const quote = plain(precedent.quote);
    if (quote.length >= SHORTEST_QUOTE && plain(text).includes(quote)) found.push(citationOf(precedent));
  }
  return found;
}
