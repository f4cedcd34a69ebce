import t from 'tap';
import { Tally } from '../../bench/datasets/tally.js';

function tallyOf(...epochs: number[][]): Tally {
  const tally = new Tally(3);
  epochs.forEach((ids, epoch) => tally.add(epoch, ids));
  return tally;
}

t.test('a tally wants each id once in a finished epoch, and at most once in the next', async (t) => {
  t.equal(tallyOf([2, 0, 1], [1]).faults(1), 0);
  t.equal(tallyOf([2, 0, 1], [1]).faults(2), 2, 'missed');
  t.equal(tallyOf([2, 0, 1], [1, 1]).faults(1), 1, 'repeated');
  t.equal(tallyOf([2, 0, 1, 3, NaN]).faults(1), 2, 'unknown');
  t.equal(tallyOf().faults(1), 3, 'an epoch that never came');
  t.equal(tallyOf([0, 0, 1, 1, 2]).faults(1, 2), 1, 'with copies');
});
