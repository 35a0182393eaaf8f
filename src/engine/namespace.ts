import { setTimeout as sleep } from 'node:timers/promises';
import { isGrpcServiceError, type Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { SEARCH_ATTRIBUTES } from '../platform/temporal/names.js';

const KEYWORD = 2;
const CALL_MS = 10_000;
const NAMES = Object.values(SEARCH_ATTRIBUTES);

/** The embedded server would otherwise delete a finished workflow's history after a day. */
export async function keepHistoryForAYear(connection: Connection, namespace: string): Promise<void> {
  await connection.workflowService.updateNamespace({
    namespace,
    config: { workflowExecutionRetentionTtl: msToTs('365 days') },
  });
}

/** Registers our search attributes if it may. True when workflows can use them. */
export async function offerSearchAttributes(connection: Connection, namespace: string): Promise<boolean> {
  const succeeds = (call: () => Promise<unknown>): Promise<boolean> =>
    connection.withDeadline(Date.now() + CALL_MS, call).then(
      () => true,
      (error: unknown) => (isGrpcServiceError(error) ? false : Promise.reject(error)),
    );
  // A query tests for them, since Temporal Cloud has no operator service but may have the attributes.
  const query = NAMES.map((name) => `${name} = "none"`).join(' AND ');
  const usable = (): Promise<boolean> =>
    succeeds(() => connection.workflowService.countWorkflowExecutions({ namespace, query }));
  if (await usable()) return true;

  const searchAttributes = Object.fromEntries(NAMES.map((name) => [name, KEYWORD]));
  const added = await succeeds(() => connection.operatorService.addSearchAttributes({ namespace, searchAttributes }));
  // A cluster's caches take a moment to learn of them.
  for (let tries = added ? 40 : 1; tries > 0; tries--) {
    if (await usable()) return true;
    await sleep(250);
  }
  return false;
}
