import { briefJson, describeDelivery, describeGroup } from '../../backlog/describe.js';
import { closeFixedBriefs } from '../../backlog/fixed.js';
import { itemNamed } from '../../backlog/outbox/find.js';
import { closeBrief, outboxDir, readItems } from '../../backlog/outbox/store.js';
import { briefText } from '../../backlog/text.js';
import { UserError } from '../../platform/errors.js';
import { print, printJson, say } from '../../platform/terminal/output.js';
import { oneLine } from '../../platform/text.js';
import { findProjectFolders } from '../../run/handle/locate.js';

interface BriefsOptions {
  add?: string;
  all?: boolean;
  close?: string;
  json?: boolean;
}

async function close(outbox: string, key: string, json?: boolean): Promise<void> {
  const item = await itemNamed(outbox, key);
  if (!item.closure) await closeBrief(outbox, item);
  const closed = briefJson(await itemNamed(outbox, key));
  if (json) printJson(closed);
  else print(`${key} is closed. If its defect is found again, it gets a new backlog item.`);
  if (!item.closure && item.receipt && item.receipt.tracker !== 'markdown')
    say(`The tracker was not told${closed.reference ? `: close ${closed.reference} there` : ''}.`);
}

export default async function briefs(key: string | undefined, options: BriefsOptions): Promise<void> {
  const place = await findProjectFolders();
  const outbox = outboxDir(place.home.dir, place.key);
  await closeFixedBriefs(place.home.dir, place.key);
  if (options.add !== undefined) {
    const added = await (await import('../../backlog/add.js')).addBrief(place, options.add);
    return options.json ? printJson(briefJson(await itemNamed(outbox, added))) : print(`Filed as ${added}.`);
  }
  if (options.close !== undefined && key !== undefined)
    throw new UserError('--close takes one key.', { next: 'Close one brief at a time.' });
  if (options.close !== undefined) return close(outbox, options.close, options.json);
  if (key !== undefined) {
    const item = await itemNamed(outbox, key);
    if (options.json) return printJson(briefJson(item));
    const delivery = describeDelivery(briefJson(item)).join('\n');
    return print([`# ${oneLine(item.brief.title)}`, briefText(item.brief), delivery].join('\n\n'));
  }

  const listed = (await readItems(outbox, (problem) => say(problem, 'yellow')))
    .filter(({ closure }) => options.all || !closure)
    .map(briefJson)
    .sort((a, b) => b.severity - a.severity || b.column.localeCompare(a.column));
  if (options.json) return printJson(listed);
  if (listed.length === 0) return say('The backlog is empty. `storyrun inspect` looks for findings.');
  say(
    'The backlog. Each item (a brief) is a finding that was filed for later, in the column that `triage` chose.\n',
    'dim',
  );
  const columns = [...new Set(listed.map(({ column }) => column))];
  print(
    columns
      .map((name) =>
        describeGroup(
          `Column "${name}"`,
          listed.filter(({ column }) => column === name),
        ),
      )
      .join('\n\n'),
  );
  if (listed.some(({ status }) => status === 'pending' || status === 'stuck'))
    say('\n`storyrun sync` delivers what is pending or stuck.');
}
