import BySize from '@jest/test-sequencer';

/** With no earlier timings jest goes by size, and a short file of long stories would then run alone at the end. */
export default class Sequencer extends BySize {
  async sort(tests) {
    const isLong = ({ path }) => Number(/\/test\/(e2e|gates)\//.test(path));
    return (await super.sort(tests)).toSorted((a, b) => isLong(b) - isLong(a));
  }
}
