// Every test, with the *.system.test.ts files that `npm test` leaves out.
import { configWithout } from './jest.config.js';

export default configWithout();
