import { spawnSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import {
  existsSync,
  fstatSync,
  ftruncateSync,
  openSync,
  closeSync,
  readSync,
  rmSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import t, { type Test } from 'tap';
import type { MemoryView } from '../../src/memory/schemas.js';
import { budgetOf } from '../../src/limits/budget.js';
import { loadSettings } from '../../src/settings.js';
import { chain, file, filled, frameOf, png, samplesIn, valuesOf } from '../support/inputs.js';
import { Service, until } from '../support/service.js';

const MIB = 1 << 20;
const ONE_OF_EACH = { inputs: { count: 1, bytes: MIB }, outputs: { count: 1, bytes: MIB } };

interface SlotsReply {
  inputs: { name: string }[];
  outputs: { name: string }[];
}

async function connect(service: Service) {
  const stream = await service.stream('p');
  const send = (message: object) => stream.socket.send(JSON.stringify(message));
  const ask = (message: object) => (send(message), stream.nextJson());
  return { ...stream, send, ask };
}

/** A stream whose slots are open as files. The output slots are not yet released. */
async function withSlots(t: Test, service: Service, wanted: object = ONE_OF_EACH) {
  const stream = await connect(service);
  const reply = (await stream.ask({ type: 'slots', ...wanted })) as SlotsReply;
  const paths = [...reply.inputs, ...reply.outputs].map(({ name }) => `/dev/shm${name}`);
  const files = paths.map((path) => openSync(path, 'r+'));
  t.teardown(() => files.forEach((each) => closeSync(each)));
  const [input = -1, output = -1] = [files[0], files[reply.inputs.length]];
  return {
    ...stream,
    reply,
    paths,
    input,
    output,
    run(frame: Uint8Array, release: number[] = [], offset = 0) {
      writeSync(input, frame, 0, frame.length, offset);
      stream.send({ type: 'run', input: 0, offset, bytes: frame.length, release });
    },
    read(length: number) {
      const bytes = Buffer.alloc(length);
      readSync(output, bytes, 0, length, 0);
      return [...bytes];
    },
  };
}

t.test('a frame goes from slot to slot, also after a replacement', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain([['cast', { dtype: 'uint16' }]]));
  const client = await withSlots(t, service);
  t.match(client.reply, { type: 'slots', outputs: [{ memory: 'shared', bytes: MIB, pinned: false }] });
  t.equal(fstatSync(client.output).mode & 0o777, 0o600);
  t.same(client.read(4), [0, 0, 0, 0]);

  client.run(frameOf([filled([1], 7), filled([1], 9)], { id: 'a' }), [0], 3);
  const out = { dtype: 'uint16', shape: [2, 1], offset: 0 };
  const { revision } = (await service.get('p')).json;
  t.same(await client.nextJson(), { type: 'result', id: 'a', revision, output: 0, tensors: { out } });
  t.same(client.read(4), [7, 0, 9, 0]);
  t.same(client.paths.filter(existsSync), [], 'names go at the first use');

  await service.put('p', chain([['decoders.image']], { on_error: 'skip' }, true));
  client.run(frameOf([png(1, 1, 5), png(9, 9, 0).subarray(0, -22), png(1, 1, 6)].map(file)), [0]);
  t.match(await client.nextJson(), { tensors: { 'out/1': { shape: [1, 1, 3], offset: 3 } }, errors: [{ index: 1 }] });
  t.same(client.read(6), [5, 5, 5, 6, 6, 6]);
  t.match((await service.get('/v1/admin/memory')).json, { pools: [{ live_bytes: 2 * (MIB + 65536) }] });
});

t.test('a stream with only input slots answers with frames', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain());
  const client = await withSlots(t, service, { inputs: ONE_OF_EACH.inputs });
  client.run(frameOf([filled([2], 3)]));
  t.same(samplesIn(await client.next()).map(valuesOf), [[3, 3]]);
});

t.test('a slot is reused only after its release, which is read past the bound on frames', async (t) => {
  const service = await Service.start(t, { 'max-stream-frames': '2' });
  await service.put('p', chain());
  const client = await withSlots(t, service);
  client.send({ type: 'release', outputs: [0] });
  for (let index = 0; index < 12; index++) client.socket.send(frameOf([filled([MIB], index)], { id: `${index}` }));
  for (let index = 0; index < 12; index++) {
    t.match(await client.nextJson(), { type: 'result', id: `${index}` });
    t.match((await service.get('p/stats')).json, { calls: index + 1 });
    t.same(client.read(1), [index]);
    client.send({ type: 'release', outputs: [0] });
  }
});

t.test('a client that sends without end and never releases is closed', async (t) => {
  const service = await Service.start(t, { 'max-stream-bytes': '2Mi' });
  await service.put('p', chain());
  const { socket, closed } = await withSlots(t, service);
  for (let index = 0; index < 4; index++) socket.send(frameOf([filled([MIB])]));
  t.equal(await closed, 1008);
  await service.drains(t);
});

t.test('mistakes are errors in their places, and cost no slot', async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain([['cast', { dtype: 'int32' }]]));
  const [client, stranger] = [await withSlots(t, service), await connect(service)];
  const invalid = { type: 'error', code: 'invalid_message' };
  t.match(await stranger.ask({ type: 'run', input: 0, bytes: 16 }), invalid, "another stream's input slot");
  t.match(await stranger.ask({ type: 'release', outputs: [0] }), invalid, "another stream's output slot");
  t.match(await stranger.ask({ type: 'slots', outputs: { count: 0, bytes: 1 } }), { detail: /outputs\/count/ });
  t.match(await stranger.ask({ type: 'slots', outputs: { count: 1, bytes: 1, memory: 'cuda' } }), { code: 'no_gpu' });

  t.match(await client.ask({ type: 'release', outputs: [0, 0] }), invalid, 'a second release');
  t.match(await client.ask({ type: 'slots', ...ONE_OF_EACH }), invalid);
  t.match(await client.ask({ type: 'run', input: 0, offset: MIB, bytes: 1 }), invalid);
  client.run(frameOf([filled([64])]).subarray(0, -1));
  t.match(await client.nextJson(), { code: 'malformed_frame' });
  client.run(frameOf([filled([MIB / 2])], { id: 'big' }));
  t.match(await client.nextJson(), { id: 'big', code: 'too_large', needed_bytes: 2 * MIB });
  const { last_failure } = (await service.get('p/stats')).json;
  t.match(last_failure, { code: 'malformed_frame' }, 'a slot that must grow is no failure of the pipeline');
  client.run(frameOf([filled([MIB / 4])]));
  t.match(await client.nextJson(), { type: 'result', output: 0 });
});

t.test('slots are in the ledger, count against the budget, and go when the client dies', async (t) => {
  const service = await Service.start(t, { 'host-memory-limit': '32Mi' });
  await service.put('p', chain());
  const large = { inputs: { count: 2, bytes: 8 * MIB }, outputs: { count: 1, bytes: 8 * MIB } };
  const client = await withSlots(t, service, large);
  const ledger = async () => ((await service.get('/v1/admin/memory')).json as MemoryView).owners;
  const owners = [
    { pipeline: 'p', purpose: 'input slot', blocks: 2 },
    { pipeline: 'p', purpose: 'output slot', blocks: 1 },
  ];
  t.match(await ledger(), owners);

  const second = await connect(service);
  t.match(await second.ask({ type: 'slots', inputs: { count: 9, bytes: MIB } }), { code: 'out_of_memory' });
  t.match(await second.ask({ type: 'slots', inputs: { count: 1, bytes: 2 ** 50 } }), { code: 'too_large' });
  t.match(await ledger(), owners, 'a refusal leaves nothing');

  client.run(frameOf([filled([7 * MIB])]), [0]);
  client.socket.terminate();
  await service.drains(t);
  t.same(client.paths.filter(existsSync), []);
  t.match(await second.ask({ type: 'slots', ...large }), { type: 'slots' });
  second.socket.terminate();

  const hasty = await connect(service);
  hasty.socket.send(JSON.stringify({ type: 'slots', inputs: ONE_OF_EACH.inputs }), () => hasty.socket.terminate());
  await until('no stream is left', async () => (await service.get('p/stats')).json.streams === 0);
  await service.drains(t);
});

t.test('a socket thread may stop while its slots are being freed', async (t) => {
  const service = await Service.start(t, { 'socket-threads': '1' });
  await service.put('p', chain());
  const client = await connect(service);
  t.match(await client.ask({ type: 'slots', inputs: { count: 8, bytes: 4 * MIB } }), { type: 'slots' });
  client.socket.close();
  await client.closed;
  t.equal((await service.post('/v1/admin/memory/release')).status, 200);
  await service.drains(t);
});

for (const [side, length] of [
  ['input', 0],
  ['input', 4096],
  ['output', 0],
] as const) {
  t.test(`truncating an ${side} slot to ${length} bytes ends that stream alone`, async (t) => {
    const service = await Service.start(t);
    await service.put('p', chain([['cast', { dtype: 'int8' }]]));
    const [client, other] = [await withSlots(t, service), await withSlots(t, service)];
    const frame = frameOf([filled([MIB / 2], 4)]);
    writeSync(client.input, frame);
    ftruncateSync(client[side], length);
    client.send({ type: 'run', input: 0, bytes: frame.length, release: [0] });
    t.equal(await client.closed, 1008);

    other.run(frame, [0]);
    t.match(await other.nextJson(), { type: 'result' });
    t.same(other.read(1), [4]);
    other.socket.close();
    await service.drains(t);
  });
}

t.test("a starting server removes a dead one's slots, and leaves a live one's", async (t) => {
  const service = await Service.start(t);
  await service.put('p', chain());
  const { paths } = await withSlots(t, service);
  const leftover = `/dev/shm/headrace-slot-${randomBytes(16).toString('hex')}`;
  writeFileSync(leftover, 'x');
  t.teardown(() => rmSync(leftover, { force: true }));
  const settings = loadSettings({}, { device: 'cpu' });
  const start = `require(process.argv[1]).start(${JSON.stringify({ ...settings, ...budgetOf(settings) })})`;
  const addon = process.env.HEADRACE_ADDON ?? './build/Release/headrace.node';
  t.equal(spawnSync(process.execPath, ['-e', start, addon], { env: {} }).status, 0);
  t.same([leftover, ...paths].filter(existsSync), paths);
});

t.test('shared memory is on by default only on loopback', async (t) => {
  const elsewhere = { host: '0.0.0.0', 'allow-unauthenticated': 'true' };
  t.equal(loadSettings({}, elsewhere).sharedMemory, false);
  t.equal(loadSettings({ HEADRACE_SHARED_MEMORY: 'on' }, elsewhere).sharedMemory, true);
  const service = await Service.start(t, { 'shared-memory': 'off' });
  await service.put('p', chain());
  t.match(await (await connect(service)).ask({ type: 'slots', ...ONE_OF_EACH }), { code: 'shared_memory_off' });
});
