import type { Driver } from '../driver.js';
import { codexAccount } from './account.js';
import { codexCommand, codexSession } from './invocation.js';
import { codexNeeds } from './needs.js';
import { codexReader } from './reader.js';

export const codexDriver: Driver = {
  account: codexAccount,
  needs: codexNeeds,
  command: codexCommand,
  reader: codexReader,
  interactive: codexSession,
};
