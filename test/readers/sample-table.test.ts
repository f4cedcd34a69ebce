import t from 'tap';
import { tableOf } from '../../src/addon/sample-table.js';
import { tensorOfBytes } from '../../src/frames/tensor.js';

t.test('samples of one buffer and type share a view, also when one lies before it', async (t) => {
  const [block, other] = [new Uint8Array(100), new Uint8Array(3)];
  const files = [block.subarray(40, 50), block.subarray(8, 12), other].map(tensorOfBytes);
  const { views, dtypes, numbers } = tableOf([files, [{ dtype: 'int8', shape: [], data: other.subarray(2) }]]);
  t.same(dtypes, ['uint8', 'uint8', 'int8']);
  t.equal(views[0], files[0]?.data);
  t.same([...numbers.subarray(0, 22)], [2, 3, 0, 0, 10, 1, 10, 0, -32, 4, 1, 4, 1, 0, 3, 1, 3, 1, 2, 0, 1, 0]);
});

t.test('a table has room for any number of samples', async (t) => {
  const { numbers } = tableOf([Array.from({ length: 10_000 }, () => tensorOfBytes(new Uint8Array(7)))]);
  t.same([...numbers.subarray(-5)], [9999, 0, 7, 1, 7]);
});
