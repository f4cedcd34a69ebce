import t from 'tap';
import { loadAddon } from '../../src/addon/load.js';
import { chain } from '../support/inputs.js';
import { Service } from '../support/service.js';

t.test('the chunks of a body and of a JSON response are freed without a collection', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain());
  const addon = loadAddon();
  const discard = addon.discard.bind(addon);
  let freed = 0;
  addon.discard = (buffer) => {
    freed += buffer.byteLength;
    discard(buffer);
  };
  t.teardown(() => (addon.discard = discard));

  const body = Buffer.alloc(2 ** 20, 7);
  await service.post('p/run', body, { accept: 'application/x-safetensors' });
  t.equal(freed, body.length);

  const { json, bytes } = await service.post('p/run', body, { accept: 'application/json' });
  const [{ data }] = Object.values((json as { outputs: object }).outputs) as [{ data: number[] }];
  t.ok(data.length === body.length && data.every((value) => value === 7), 'and the response is whole');
  t.ok(freed - 2 * body.length > 0.99 * bytes.length, `${freed} bytes in all`);
});
