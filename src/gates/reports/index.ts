import { cargoFormat } from './cargo.js';
import type { ReportFormat } from './format.js';
import { goFormat } from './go.js';
import { jestFormat } from './jest.js';
import { junitFormat } from './junit.js';

/** Every format of test report that the gates can read. */
export const REPORT_FORMATS: ReportFormat[] = [junitFormat, jestFormat, goFormat, cargoFormat];
