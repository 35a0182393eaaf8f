import BySize from '@jest/test-sequencer';

/** With no earlier timings jest starts the largest files first, and a short file of slow tests would run alone at the end. */
export default class Sequencer extends BySize {
  async sort(tests) {
    const isSlow = ({ path }) => Number(/\/test\/(e2e|gates)\/|\.system\.test\.ts$/.test(path));
    return (await super.sort(tests)).toSorted((a, b) => isSlow(b) - isSlow(a));
  }
}
