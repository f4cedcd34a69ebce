import t from 'tap';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import { valuesOf } from '../support/inputs.js';
import { range, readAll, serveData } from '../support/readers.js';

const { service, write, read, refusal } = await serveData(t);

/** Each element is its place in the file. */
function writeArray(name: string, shape: number[], change = (header: string) => header) {
  const data = Int32Array.from(range(shape.reduce((a, b) => a * b)));
  const header = change(Buffer.from(encodeNpyHeader('int32', shape)).toString('latin1'));
  write(name, Buffer.concat([Buffer.from(header, 'latin1'), Buffer.from(data.buffer)]));
}

const VOLUME = [6, 300, 200];
writeArray('small/a.npy', [2, 4]);
for (const name of 'abc') writeArray(`large/${name}.npy`, VOLUME);
writeArray('fortran/a.npy', VOLUME.toReversed(), (header) => header.replace('False', 'True '));

t.test('a region is cut out, trimmed or padded', async (t) => {
  const region = async (args: object) =>
    valuesOf((await read('numpy', { file_root: 'small', ...args }))[0]!.outputs.out![0]!);
  t.same(await region({ roi_start: [1, 1], rel_roi_end: [1, 0.75] }), [5, 6]);
  const over = { roi_axes: [1], roi_start: [3], roi_shape: [2], fill_value: 9 };
  t.same(await region({ ...over, out_of_bounds_policy: 'pad' }), [3, 9, 7, 9]);
  t.same(await region({ ...over, out_of_bounds_policy: 'trim_to_shape' }), [3, 7]);
  t.match(await read('numpy', { file_root: 'small', ...over }), [{ detail: /a.npy".*\[2, 2\] at \[0, 3\] reaches/ }]);
  t.match(await read('numpy', { file_root: 'small', roi_end: [1, 1, 1] }), [{ detail: /takes 1 number or 2/ }]);
  t.match(await refusal('numpy', { file_root: 'small', roi_end: [1], roi_shape: [1] }), { argument: 'roi_shape' });
});

t.test('a region that is read alone equals the slice of the whole, in each epoch', async (t) => {
  const starts = { op: 'random.uniform', args: { range: [-3, 9], shape: [3], dtype: 'int32' } };
  const shares = { op: 'random.uniform', args: { range: [0, 0.9], shape: [3] } };
  const drawn = { from: 'drawn' };
  const cases: [object, object, string?][] = [
    [starts, { start: drawn, shape: [3, 5, 4] }],
    [starts, { start: drawn, shape: [4, 5, 3] }, 'fortran'],
    [starts, { start: [-9, 400, 0], shape: [2, 2, 2] }],
    [starts, { start: [1, 0, 7], end: [3, 300, 8] }],
    [shares, { rel_start: drawn, rel_shape: [0.3, 0.015, 0.0125] }],
    [shares, { rel_start: drawn, shape: [1, 2, 3] }],
    // It depends on a reader, so the files are read whole.
    [
      { op: 'shapes', inputs: ['whole'] },
      { start: [5, 298, 197], end: drawn },
    ],
  ];
  for (const [source, place, file_root = 'large'] of cases) {
    const region = Object.entries(place).map(([name, value]) => [name.replace(/^(rel_)?/, '$1roi_'), value as unknown]);
    const reading = { file_root, random_shuffle: true };
    const padded = { out_of_bounds_policy: 'pad' };
    const nodes = [
      { id: 'whole', op: 'readers.numpy', args: reading },
      { id: 'drawn', ...source },
      { id: 'part', op: 'readers.numpy', args: { ...reading, ...padded, ...Object.fromEntries(region) } as object },
      { id: 'cut', op: 'slice', inputs: ['whole'], args: { ...place, ...padded, axes: [0, 1, 2] } },
    ];
    const outputs = ['part', 'cut'].map((name) => ({ name, from: name, ragged: true }));
    await service.put('data', { batch_size: 2, seed: 5, nodes, outputs });
    const batches = await readAll(service, { epochs: 2 });
    const [parts, cuts] = ['part', 'cut'].map((name) =>
      batches.flatMap(({ outputs }) => outputs[name]!.map((each) => [each.shape, valuesOf(each)].join())),
    );
    t.equal(parts!.length, file_root === 'large' ? 6 : 2);
    t.same(parts, cuts, JSON.stringify(place));
  }
});

t.test('only the region is read, also where it differs by sample', async (t) => {
  writeArray('huge/a.npy', [4, 512, 512]);
  const nodes = [
    { id: 'dice', op: 'random.uniform', args: { values: [2], dtype: 'int32' } },
    { id: 'read', op: 'readers.numpy', args: { file_root: 'huge', roi_start: { from: 'dice' }, roi_shape: [2, 1, 1] } },
  ];
  await service.request('DELETE', 'data');
  const [batch] = await read('numpy', {}, { nodes });
  t.same(
    valuesOf(batch!.outputs.out![0]!),
    [2, 3].map((plane) => (plane * 512 + 2) * 512 + 2),
  );
  const { storage, page_cache } = ((await service.get('data/stats')).json.reader as { bytes: Record<string, number> })
    .bytes;
  t.ok(storage! + page_cache! < 2 ** 18, `${storage} and ${page_cache} bytes of 4 MiB`);
});

t.test('nothing stays behind', async (t) => {
  await service.request('DELETE', 'data');
  await service.drains(t);
});
