import { oneLine, plural } from '../platform/text.js';
import { describeSeverity } from '../reporting/report/findings.js';
import { describeTime } from '../run/view/describe.js';
import type { Brief } from './brief.js';
import { statusOfItem, type Item, type ItemStatus } from './delivery.js';

export interface BriefJson extends Omit<Brief, 'format'> {
  status: ItemStatus;
  reference: string | null;
  /** The tracker has it, but it is not labelled yet. */
  halfway: boolean;
  problem: string | null;
  next_try_at: string | null;
}

export function briefJson(item: Item): BriefJson {
  const { format, ...brief } = item.brief;
  const status = statusOfItem(item);
  const delivery = item.receipt || item.closure ? undefined : item.delivery;
  return {
    ...brief,
    status,
    reference: (item.receipt ?? item.delivery?.halfway)?.reference ?? null,
    halfway: Boolean(delivery?.halfway),
    problem: delivery?.problem ?? null,
    next_try_at: status === 'pending' && delivery?.notBefore ? new Date(delivery.notBefore).toISOString() : null,
  };
}

export function describeDelivery({ status, reference, halfway, problem, next_try_at }: BriefJson): string[] {
  return [
    `${status}${halfway ? ', created but not yet labelled' : ''}${reference ? `: ${reference}` : ''}`,
    ...(problem ? [problem] : []),
    ...(next_try_at ? [`Next try: ${describeTime(Date.parse(next_try_at))}`] : []),
  ];
}

const describeArea = (area: string): string => (area === '.' ? 'the whole project' : oneLine(area));

export function describeGroup(heading: string, briefs: BriefJson[]): string {
  const lines = briefs.flatMap((brief) => [
    `  ${oneLine(brief.title)}`,
    `    Key: ${brief.key}`,
    `    Category: ${brief.category}, ${describeSeverity(brief.severity)}. Area: ${describeArea(brief.area)}`,
    ...describeDelivery(brief).map((line) => `    ${line}`),
  ]);
  return [`${heading}: ${plural(briefs.length, 'item')}`, ...lines].join('\n');
}
