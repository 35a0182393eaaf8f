import { Mutex } from 'async-mutex';
import { repeatsAmong } from '../run/findings/identity.js';
import { unfiledIn } from '../run/findings/ledger.js';
import type { Outcome } from '../run/state/events.js';
import type { StepContext } from '../run/steps/context.js';
import { briefOf } from './brief.js';
import { syncBriefs } from './deliver.js';
import { openBriefs, queueBrief } from './outbox/store.js';
import { noteRepeat } from './sweep.js';

// Runs file their findings one at a time, so that two which find the same defect at once make only one brief.
const filing = new Mutex();

/** Puts findings in the outbox, unless an open brief from another run is about the same defect. */
export async function file(context: StepContext): Promise<Outcome> {
  const briefs = await queue(context);
  await syncBriefs(context);
  return { type: 'filed', briefs };
}

function queue({
  state,
  config,
  outbox,
}: Pick<StepContext, 'state' | 'config' | 'outbox'>): Promise<Record<string, string>> {
  return filing.runExclusive(async () => {
    const entries = unfiledIn(state.ledger);
    const others = (await openBriefs(outbox)).filter(({ origin }) => origin.nonce !== state.nonce);
    const repeats = repeatsAmong(
      entries.map(({ finding }) => finding),
      others.map((brief) => ({ ...brief, id: brief.key })),
    );
    const briefs: Record<string, string> = {};
    for (const [at, entry] of entries.entries()) {
      const [brief, repeated] = [briefOf(entry, state, config), repeats[at]];
      if (repeated) await noteRepeat(outbox, repeated, brief);
      briefs[entry.id] = repeated ?? (await queueBrief(outbox, brief));
    }
    return briefs;
  });
}
