import { readFileSync } from 'node:fs';
import t from 'tap';
import { png } from '../support/inputs.js';
import { keysOf, range, readAll, serveData } from '../support/readers.js';

type Node = { args?: object };
type Fixture = { stored: { spec: { nodes: Node[] } }; checkpoint: string; keys: string[] };
const { stored, checkpoint, keys } = JSON.parse(
  readFileSync('test/fixtures/gpu-decoder-format-1.json', 'utf8'),
) as Fixture;

t.test('a stored spec with gpu_decoder loads without it, and its checkpoints go on', async (t) => {
  const state = t.testdir({ pipelines: { 'data.json': JSON.stringify(stored) } });
  const { service, write } = await serveData(t, { 'state-dir': state });
  for (const index of range(10)) write(`files/0/${index}.jpg`, png(2, 2, 128));

  const [read, whole, part] = ((await service.get('data')).json as { nodes: Node[] }).nodes;
  t.strictSame([whole?.args, part?.args], [{}, { crop: [1, 1], hw_decoder_load: 0.75 }]);
  t.same(keysOf(await readAll(service, { checkpoint })), keys);

  t.match((await service.request('PUT', 'data', stored.spec)).json, {
    code: 'invalid_spec',
    detail: /gpu_decoder.*nvJPEG.*Remove it/,
  });
  await service.put('data', { ...stored.spec, nodes: [read, { ...whole, args: undefined }, part] });
  t.same(keysOf(await readAll(service, { checkpoint })), keys, 'also after its owner has taken the argument out');

  await service.put('data', { ...stored.spec, nodes: [read, { ...whole, args: { output_type: 'bgr' } }, part] });
  await t.rejects(readAll(service, { checkpoint }), /the spec has changed/);
});
