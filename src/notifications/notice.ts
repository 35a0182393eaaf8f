import { completedWith } from '../gates/proof.js';
import { clip, formatInstant, oneLine, printable } from '../platform/text.js';
import { NOTICE_EVENTS, type NotifySettings } from '../project/config/notify.js';
import { isLimit } from '../run/limits/batch.js';
import { costOf, describeCost } from '../run/state/cost.js';
import type { Hold } from '../run/state/hold.js';
import type { RunState } from '../run/state/state.js';
import { holdOf } from '../run/state/status.js';
import { adviceFor } from '../run/view/advice.js';

export interface Notice {
  /** Identifies the occasion. Of several notices with the same key, only the first is sent. */
  key: string;
  event: (typeof NOTICE_EVENTS)[number];
  title: string;
  text: string;
  /** What `notify_command` reads on stdin. For a run, this is its status. */
  data?: unknown;
}

/** A shorter throttle is over before a person could do anything about it, so it gets no notice. */
const SHORTEST_THROTTLE_MS = 180_000;
const HEADLINES = { paused: 'is paused', waiting: 'waits for your approval', escalated: 'needs you' };

/** Gives one outage one key, however often the run tries the account during it. */
function occasionOf({ turns, counter }: RunState, { status, code, until }: Hold): string {
  if (status !== 'paused' || until === undefined) return `step ${counter}`;
  const worked = turns.filter(({ ending }) => ending !== 'no-capacity' && ending !== 'throttled');
  return `${code} after turn ${worked.length}`;
}

/**
 * Returns the notice that a run's present state calls for. It depends on the state alone, so a crash cannot make it
 * miss one.
 */
export function noticeOf(state: RunState): Notice | undefined {
  const { id, nonce, counter } = state;
  const title = oneLine(state.title);
  if (state.completed) {
    const where = state.kind === 'task' ? '' : `Branch ${state.branch}. `;
    const text = `${title}\n${where}Cost: ${describeCost(costOf(state.turns))}. \`storyrun report ${id}\` shows the result.`;
    return {
      key: `${nonce} completed ${counter}`,
      event: 'completed',
      title: `${id} is ${completedWith(state.proof)}`,
      text,
    };
  }
  const hold = holdOf(state);
  if (!hold || hold.status === 'cancelled' || hold.status === 'queued') return undefined;
  // A story that its batch never began gets no notice of its own, since the digest lists it.
  if (isLimit(hold.code) && state.turns.length === 0) return undefined;
  if (hold.code === 'throttle' && hold.until && hold.until - state.updatedAt < SHORTEST_THROTTLE_MS) return undefined;
  const until = hold.until ? ` It goes on at ${formatInstant(hold.until)}.` : '';
  return {
    key: `${nonce} ${hold.status} ${occasionOf(state, hold)}`,
    event: hold.status,
    title: `${id} ${HEADLINES[hold.status]}`,
    text: `${title}\n${oneLine(hold.message, 600)}${until}\n${adviceFor(state, hold)}`,
  };
}

/** A notice as it is sent. `id` is the same on every try, so that a receiver can drop a repeat. */
export interface Message extends Omit<Notice, 'key'> {
  id: string;
  project: string;
  time: string;
}

export const plainText = (text: string, length: number): string => clip(printable(text), length);

/** Slack and the Linux desktop both read these three characters as markup, and need them for every link and mention. */
const escaped = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

export function webhookBody(message: Message, url: URL, format: NotifySettings['webhook_format']): object {
  const { id, event, project, time, title, text, data = null } = message;
  if ((format ?? (url.hostname === 'hooks.slack.com' ? 'slack' : 'json')) === 'json')
    return { format: 1, id, event, project, time, title, text, data };
  return { text: escaped(`${project}: ${title}\n${text}`), mrkdwn: false, unfurl_links: false };
}

const DESKTOP_SIGNS: Record<string, string[]> = {
  linux: ['DBUS_SESSION_BUS_ADDRESS', 'DISPLAY', 'WAYLAND_DISPLAY'],
  darwin: ['__CFBundleIdentifier', 'TERM_PROGRAM'],
};

/**
 * Returns undefined if the shell has no desktop. The text is passed as arguments, so that it is never run as a script.
 */
export function desktopCommand(
  { project, title, text }: Message,
  platform: string,
  env: Record<string, string>,
): string[] | undefined {
  if (env.STORYRUN_NO_DESKTOP || !DESKTOP_SIGNS[platform]?.some((name) => env[name])) return undefined;
  const heading = `${project}: ${title}`;
  // notify-send reads backslash escapes in the body.
  if (platform === 'linux')
    return ['notify-send', '--app-name=storyrun', '--', heading, escaped(text).replaceAll('\\', '\\\\')];
  const script = ['on run argv', 'display notification (item 2 of argv) with title (item 1 of argv)', 'end run'];
  return ['osascript', ...script.flatMap((line) => ['-e', line]), '--', heading, text];
}
