import type { Env } from '../processes/variables.js';
import type { AgentFolder } from './needs.js';
import type { SandboxSettings } from './settings.js';

/** What one job may see and do in its sandbox. No path in it may be one that a job has chosen. */
export interface SandboxSpec {
  settings: SandboxSettings;
  /** The person's environment. The sandbox's own programs are found and run with it. */
  shell: Env;
  /** STORYRUN_HOME. */
  engineHome: string;
  /** The person's checkout. */
  checkout: string;
  /** Takes the place of the person's home. */
  home: string;
  writable: string[];
  readable: string[];
  /** Git LFS writes to its storage even to compare a file. The `shared` one is linked to the person's, so a job has its `own`. */
  lfs?: { shared: string; own: string };
  variables: string[];
  hosts: string[];
  agentFolder?: AgentFolder & { dir: string };
}
