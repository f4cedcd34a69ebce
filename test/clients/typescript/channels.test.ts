import os from 'node:os';
import t from 'tap';
import { type Batch, Client, defineSpec, fn, math, parameter, type Tensor } from '#client';
import { Prepaid } from '../../../clients/typescript/src/platform/prepaid.js';
import { dataFolder, range, serveData } from '../../support/readers.js';
import { spawnServer } from '../../support/process.js';
import { until } from '../../support/service.js';
import { awayServer, collect, echo, mockServer, numbers, relayTo } from './rig.js';

const { service } = await serveData(t);
const url = `127.0.0.1:${service.port}`;
const admin = new Client(url);
await admin.put(echo());

const valueOf = (batch: Batch) => batch.tensor('out', 'int32').data[0];
const times = (name: string, factor: number) =>
  defineSpec({ name, batch_size: 1, outputs: { out: math.mul(fn.external_source({ name: 'x' }), factor) } });

t.test('calls after the first share a stream, which follows the pipeline and ends on close', async (t) => {
  const relay = await relayTo(t, service.port);
  const client = new Client(relay.url);
  await admin.put(times('moving', 2));
  for (const value of range(3)) t.equal(valueOf(await client.run('moving', { x: numbers(value) })), 2 * value);
  t.equal(relay.streams.size, 1);
  await t.rejects(client.run('moving', { y: numbers(1) }), { code: 'invalid_input', status: 422 });
  await admin.put(times('moving', 3));
  t.match(await client.run('moving', numbers(1), { id: 'mine' }), { id: 'mine', outputs: { out: numbers(3) } });
  t.equal(relay.streams.size, 1);
  relay.cut(relay.streams);
  for (let left = 3; left > 0; left--) t.equal(valueOf(await client.run('moving', numbers(2))), 6);
  client.close();
  await until('its stream is closed', () => relay.streams.size === 0);
  await client.run('moving', numbers(1));
  await client.run('moving', numbers(1));
  await admin.delete('moving');
  await t.rejects(client.run('moving', numbers(1)), { code: 'pipeline_not_found' });
});

t.test('parameters and timeouts hold for one call', async (t) => {
  const gain = parameter('gain', { default: 2, maximum: 9 });
  const padded = fn.pad(fn.external_source({ name: 'x' }), { shape: parameter('length', { default: [1] }) });
  const outputs = { out: { from: math.mul(padded, gain), concat: true }, gain };
  const relay = await relayTo(t, service.port);
  const client = new Client(relay.url);
  await client.put(defineSpec({ name: 'tuned', batch_size: 2, outputs }));
  const x = [numbers(1, 2, 3), numbers(4)];
  const valuesOf = (batch: Batch) => [batch.size, ...batch.samples('out', 'float32').map(({ data }) => [...data])];
  for (const way of ['HTTP', 'a stream']) {
    t.same(
      valuesOf(await client.run('tuned', x, { parameters: { gain: 1, length: [2] } })),
      [2, [1, 2, 3], [4, 0]],
      way,
    );
  }
  t.same(valuesOf(await client.run('tuned', x, { timeout_seconds: 60 })), [2, [2, 4, 6], [8]]);
  await t.rejects(client.run('tuned', x, { parameters: { gain: 10 } }), { status: 422, message: /"gain"/ });
  const mapped = await collect(client.map('tuned', [x], { parameters: { gain: 0 } }));
  t.same(mapped.map(valuesOf), [[2, [0, 0, 0], [0]]]);
  await client.feed('tuned', 'x', x);
  t.same(valuesOf(await client.run('tuned', undefined, { parameters: { gain: 3 } })), [2, [3, 6, 9], [12]]);
  relay.isSilent = true;
  for (const each of [client, new Client(relay.url)]) {
    await t.rejects(each.run('tuned', x, { timeout_seconds: 0.05 }), { code: 'deadline_exceeded', status: 504 });
  }
});

t.test('a call takes its arrays as they are when it is made', async (t) => {
  const client = new Client(url);
  const x = numbers(0);
  const shapes = [x, [x], { x }, { x: [x] }];
  for (const time of ["before it knows the input's name", 'and after']) {
    const batches = shapes.map((inputs, value) => (x.data.fill(value as never), client.run('echo', inputs)));
    t.same((await Promise.all(batches)).map(valueOf), range(4), time);
  }
  const bytes = Uint8Array.of(1);
  const mixed = client.run('echo', [new Blob([Uint8Array.of(9)]), bytes]);
  bytes[0] = 2;
  t.same([...(await mixed).tensor('out').data], [9, 1], 'also beside a Blob');
});

t.test('replicas may be given with commas, and a misspelt option is refused', async (t) => {
  t.equal(valueOf(await new Client(`${await awayServer(t)}, ${url},`).run('echo', numbers(3))), 3);
  t.throws(() => new Client(url, { retrySeconds: 0 } as object), /no option "retrySeconds"/);
});

t.test('as results arrive, as much of what was declared for them is freed', async (t) => {
  const prepaid = new Prepaid();
  const mebibytes = () => process.memoryUsage().arrayBuffers / 2 ** 20;
  prepaid.spend(10 * 2 ** 20);
  const declared = mebibytes();
  t.ok(declared >= 128);
  for (let left = 10; left > 0; left--) prepaid.spend(10 * 2 ** 20);
  t.ok(declared - mebibytes() > 90);
});

for (const cpus of [1, 4]) {
  t.test(`with ${cpus} CPUs, large results never change, though frames reuse their memory`, async (t) => {
    t.intercept(os, 'availableParallelism', { value: () => cpus });
    let threads = 0;
    const count = () => threads++;
    process.on('worker', count);
    const relay = await relayTo(t, service.port);
    const client = new Client(relay.url);
    const tensor: Tensor = { dtype: 'int32', shape: [1, 600_000], data: new Int32Array(600_000) };
    function* reusing() {
      for (const value of range(16)) yield (tensor.data.fill(value as never), tensor);
    }
    const held = await collect(
      client.map('echo', reusing(), { in_flight: 3 }),
      (at) => at === 9 && relay.cut(relay.streams),
    );
    t.same(
      held.map((batch) => [batch.id, ...new Set(batch.tensor('out', 'int32').data)]),
      range(16).map((value) => [`${value}`, value]),
    );
    process.off('worker', count);
    await t.rejects(client.run('echo', { y: tensor }), { code: 'invalid_input' });
    t.equal(threads > 0, cpus > 1, 'three sockets share two threads, where there are cores for them');
    await client.run('echo', tensor);
    relay.silenceOpenOnes(relay.streams);
    t.equal(
      valueOf(await client.run('echo', tensor, { probe_seconds: 1 })),
      15,
      'a silent replica behind a balancer is left',
    );
    client.close();
    await until('its streams are closed', () => relay.streams.size === 0);
  });
}

t.test('calls go over HTTP where a proxy has no WebSockets', async (t) => {
  const frame = (await admin.run('echo', numbers(7))).bytes;
  const methods: unknown[] = [];
  const proxy = await mockServer(t, ({ method }, response) => {
    methods.push(method);
    response.writeHead(method === 'POST' ? 200 : 400, { 'content-type': 'application/x-safetensors' }).end(frame);
  });
  const client = new Client(proxy);
  for (let left = 4; left > 0; left--) t.equal(valueOf(await client.run('echo', { x: numbers(7) })), 7);
  t.same(methods, ['POST', 'GET', 'GET', 'POST', 'POST', 'POST']);
});

t.test('replicas share the calls and the changes, and take over from a silent one', async (t) => {
  const { address } = await spawnServer(t, { HEADRACE_STATE_DIR: dataFolder(t).root });
  const relay = await relayTo(t, service.port);
  const client = new Client([relay.url, address]);
  await client.put(times('spread', 2));
  for (const value of range(10)) t.equal(valueOf(await client.run('spread', numbers(value))), 2 * value);
  for (const each of [admin, new Client(address)]) t.match(await each.stats('spread'), { calls: 5 });
  for (let left = 3; left > 0; left--)
    t.equal(valueOf(await client.run('echo', { x: numbers(4) })), 4, 'one that lacks it is passed over');

  relay.isSilent = true;
  for (const each of [client, new Client([relay.url, address])]) {
    for (let left = 3; left > 0; left--)
      t.equal(valueOf(await each.run('spread', { x: numbers(1) }, { probe_seconds: 0.5 })), 2);
  }
  await new Client([url, address]).delete('spread');
  await t.rejects(new Client(address).get('spread'), { code: 'pipeline_not_found' });
});

t.test('map fails at once without a server, and names a batch that fails', async (t) => {
  await t.rejects(new Client(await awayServer(t)).map('echo', [numbers(1)]).next(), { code: 'unreachable' });
  await t.rejects(admin.map('echo', [], { in_flight: 0 }).next(), /in_flight must be/);
  const failures: unknown[] = [];
  const source = [numbers(1), numbers(1, 2, 3, 4, 5), numbers(3)];
  const batches = await collect(admin.map('echo', source, { seed: 5, on_failure: ({ id }) => failures.push(id) }));
  t.same([batches.map(valueOf), failures], [[1, 3], ['1']]);
  t.same(batches[1]?.outputs.dice, (await admin.run('echo', numbers(0), { seed: 7 })).outputs.dice);
});
