import { Mutex } from 'async-mutex';
import { briefOf } from '../../core/findings/brief.js';
import { repeatsAmong } from '../../core/findings/identity.js';
import { unfiledIn } from '../../core/findings/ledger.js';
import type { Outcome } from '../../core/run/events.js';
import { noteRepeat, openBriefs, queueBrief } from '../../host/outbox/store.js';
import type { Desk } from '../desk.js';
import { syncBriefs } from '../briefs.js';

// Two runs that find one defect at the same moment make one brief.
const filing = new Mutex();

/** Puts findings in the outbox, unless an open brief from another run is about the same defect. */
export async function file(desk: Desk): Promise<Outcome> {
  const briefs = await queue(desk);
  await syncBriefs(desk);
  return { type: 'filed', briefs };
}

function queue({ state, config, outbox }: Desk): Promise<Record<string, string>> {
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
