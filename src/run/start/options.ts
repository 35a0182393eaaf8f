import type { AgentFlags } from '../../project/config/overrides.js';
import type { ConfigCheck } from '../../project/config/load.js';
import type { Story } from '../../project/stories/schema.js';
import type { Standings } from '../../project/stories/standing.js';
import type { Link } from '../handle/engine-connection.js';
import type { RunState } from '../state/state.js';

export interface Asking {
  /** The story was not named. */
  all?: boolean;
  /** For a command that a schedule gives: when a person last chose these stories, in epoch ms; 0 if nobody did. */
  scheduled?: number;
}

export interface StartOptions {
  base?: string;
  allowRed?: boolean;
  pipeline?: string;
  agentFlags?: AgentFlags;
  /** Where the stories stand against `base`. Many stories share one, so that git's history is read once. */
  standings?: () => Promise<Standings>;
  /** The checked config, which many stories share too. */
  settings?: () => Promise<ConfigCheck>;
}

/** A story that has passed every check. Nothing has been made or spent until `begin` is called. */
export interface Admission {
  story?: Story;
  /** `batch` names the batch whose limits are to bind the run. */
  begin(link: Link, batch?: string): Promise<RunState>;
}

export interface Admitted extends Admission {
  id: string;
  /** The run that it resumes or follows. */
  earlier?: RunState;
}
