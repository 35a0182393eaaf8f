/** Inside a program that `ownProgram` started, gives the environment for its child, with NODE_OPTIONS back. */
export function withNodeOptions({ STORYRUN_NODE_OPTIONS, ...env }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { ...env, NODE_OPTIONS: STORYRUN_NODE_OPTIONS || undefined };
}
