// Every test, with the long ones that `npm test` leaves out.
import { configWithout } from './jest.config.js';

export default configWithout();
