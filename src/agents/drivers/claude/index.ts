import type { Driver } from '../driver.js';
import { claudeAccount } from './account.js';
import { claudeCommand, claudeSession } from './invocation.js';
import { claudeNeeds } from './needs.js';
import { claudeReader } from './reader.js';

export const claudeDriver: Driver = {
  account: claudeAccount,
  needs: claudeNeeds,
  command: claudeCommand,
  reader: claudeReader,
  interactive: claudeSession,
};
