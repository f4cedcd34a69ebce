import { spawn } from 'node:child_process';
import { once } from 'node:events';
import t from 'tap';
import { chain, png } from '../support/inputs.js';
import { call } from '../support/loopback.js';
import { Service } from '../support/service.js';
import * as triton from './client.js';

// The server speaks the Open Inference Protocol, so a second pipeline plays the predictor: it names the pixels' sum.
const service = await Service.start(t);
const side = { parameter: 'side' };
await service.put('prepare', {
  ...chain([['decoders.image'], ['resize', { size: side }], ['cast', { dtype: 'float16' }]]),
  parameters: { side: { default: 2, maximum: 8 } },
});
await service.put('model', {
  batch_size: 4,
  nodes: [
    { id: 'out', op: 'external_source', args: { dtype: 'float16', ndim: 3 } },
    { id: 'sum', op: 'reductions.sum', inputs: ['out'] },
  ],
  outputs: [{ name: 'score', from: 'sum' }],
});

const address = `127.0.0.1:${service.port}`;
const flags = ['--model_name', 'model', '--predictor_host', address, '--http_port', '0', '--enable_latency_logging'];
const own = ['--headrace', `http://${address}`, '--pipeline', 'prepare'];
const child = spawn(process.execPath, ['examples/kserve/transformer.mjs', ...flags, ...own]);
t.teardown(() => child.kill('SIGKILL'));
const transformer = `127.0.0.1:${/\d+/.exec(String(await once(child.stdout, 'data')))?.[0]}`;

const infer = (body: Uint8Array | object) => call(transformer, 'POST', '/v2/models/model/infer', body);
const requestOf = (...data: string[]) => ({ inputs: [{ name: 'x', datatype: 'BYTES', shape: [data.length], data }] });
const photo = (level: number) => png(5, 3, level).toString('base64');

t.test('photos go in, and predictions come back', async (t) => {
  t.match((await call(transformer, 'GET', '/v2/models/model/ready')).json, { ready: true });
  t.match((await infer(png(5, 3, 10))).json, { model_name: 'model', outputs: [{ name: 'score', data: [120] }] });
  const { json } = await infer({ id: 'mine', ...requestOf(photo(1), photo(2)), parameters: { 'p.side': 4 } });
  t.match(json, { id: 'mine', outputs: [{ shape: [2], data: [48, 96] }] });
});

t.test('a request may be binary, as clients send it by default, or saved by any editor', async (t) => {
  const files = triton.elementsOf(png(5, 3, 1), png(5, 3, 2));
  const post = (binary: Buffer, rest?: object) => {
    const { body, headers } = triton.bodyOf(triton.requestOf('BYTES', [2], triton.attached(files), rest), binary);
    return call(transformer, 'POST', '/v2/models/model/infer', body, headers);
  };
  t.match((await post(files)).json, { outputs: [{ data: [12, 24] }] });
  t.match(await post(files.subarray(0, -1)), { status: 400 });
  t.match((await post(files, { outputs: [{ name: 'rank' }] })).json, { error: /"rank"/ }, 'the predictor is asked');
  const text = `\ufeff\r\n ${JSON.stringify(requestOf(photo(1)))}`;
  for (const encoding of ['utf8', 'utf16le'] as const)
    t.match((await infer(Buffer.from(text, encoding))).json, { outputs: [{ data: [12] }] }, encoding);
  t.match(await infer(Buffer.alloc(0)), { status: 400, json: { error: /Send a file/ } });
});

t.test('bad requests get the cause, and name no address', async (t) => {
  t.match(await infer(Buffer.from('no photo')), { status: 422, json: { error: /sample 0/ } });
  t.match(await infer({ instances: [] }), { status: 400, json: { error: /Send a file/ } });
  t.match(await infer(requestOf(`http://${address}/healthz`)), { status: 422, json: { error: /not base64/ } });
  t.match(await call(transformer, 'POST', '/v2/models/prepare/infer', png(1, 1, 1)), { status: 404 });
  await service.request('DELETE', 'model');
  t.match(await call(transformer, 'GET', '/v2/health/ready'), { status: 503 });
  t.match(await infer(png(1, 1, 1)), { status: 404, json: { error: /model/ } });
});
