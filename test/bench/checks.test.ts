import t from 'tap';
import { check } from '../../bench/benchmark/check.js';
import { separateCases } from '../../bench/soak/cases.js';
import { growthOf } from '../../bench/soak/rounds.js';
import type { Tensor } from '../../bench/support/tensors.js';

const bytes = (...values: number[]): Tensor => ({
  dtype: 'uint8',
  shape: [values.length],
  data: Uint8Array.from(values),
});
const halves = (...bits: number[]): Tensor => ({
  dtype: 'float16',
  shape: [bits.length],
  data: new Uint8Array(Uint16Array.from(bits).buffer),
});
const spec = (device: string, ...ops: string[]) => ({
  name: 'x',
  batch_size: 1,
  device,
  nodes: ops.map((op) => ({ id: op, op, args: { std: [50, 64] } })),
});

t.test("the benchmark's check refuses wrong outputs", async (t) => {
  const plain = spec('gpu', 'resize');
  t.match(check(plain, bytes(1, 5), 'cpu', bytes(2, 5)), { mean: 0.5, max: 1, ok: true });
  t.notOk(check(plain, bytes(1, 5, 5, 5), 'cpu', bytes(3, 5, 5, 5)).ok);
  t.throws(() => check(plain, bytes(1), 'cpu', bytes(1, 1)), /expected uint8\[2\]/);

  t.ok(check(spec('gpu', 'decoders.image'), bytes(1, 5), 'dali', bytes(4, 5)).ok, 'nvJPEG is judged on average');
  t.notOk(check(spec('gpu', 'decoders.image'), bytes(1, 5), 'cpu', bytes(4, 5)).ok);

  const [one, oneAndAHalf, notANumber] = [0x3c00, 0x3e00, 0x7e00];
  const normalized = spec('gpu', 'decoders.image', 'crop_mirror_normalize');
  t.match(check(normalized, halves(one), 'dali', halves(oneAndAHalf)), { mean: 32, ok: false });
  t.notOk(check(normalized, halves(notANumber), 'dali', halves(one)).ok);
});

t.test('the soak refuses a wrong output, also after a right one', async (t) => {
  const [passThrough] = separateCases({ height: 4, width: 6, resized: 2 }, 'cpu');
  if (!passThrough) throw new Error('the soak has no cases');
  const right = { ...passThrough.frame, shape: [1, 4, 6, 3] };
  passThrough.verify(right);
  t.throws(() => passThrough.verify({ ...right, data: right.data.with(7, (right.data[7] ?? 0) ^ 1) }), /wrong by 1/);
});

t.test('the soak sees slow growth in RSS, and a pool that grew and shrank', async (t) => {
  const readings = Array.from({ length: 40 }, (_, round) => ({
    iterations: round * 20_000,
    rssBytes: 1e8 + 5 * round * 20_000 - (round === 39 ? 1e7 : 0),
    poolBytes: round === 20 ? 8192 : 4096,
  }));
  t.match(growthOf(readings), { rssSlope: 5, poolGrowth: 4096 });
});
