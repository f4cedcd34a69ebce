import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { promisify } from 'node:util';
import * as grpc from '@grpc/grpc-js';
import t, { type Test } from 'tap';
import { WebSocket } from 'ws';
import { Client } from '#client';
import { protocolIn, seldomCollected } from '../../src/stats/tracing/index.js';
import { collect } from '../clients/typescript/rig.js';
import { adding } from '../store/rig.js';
import { chain, file, filled, frameOf, png } from '../support/inputs.js';
import { freePorts } from '../support/loopback.js';
import { spawnServer } from '../support/process.js';
import { clientPython } from '../support/python-client.js';
import { readerSpec } from '../support/readers.js';
import { Service, until } from '../support/service.js';
import { connect } from '../triton/grpc-client.js';
import { newParent, PARENT_ID, startReceiver } from './receiver.js';

const SERVER = 2;
const ERROR = 2;
const frame = frameOf([filled([1])]);
const python = await clientPython();

function setVariables(t: Test, variables: Record<string, string>): void {
  const all = Object.entries({ EXPORTER_OTLP_PROTOCOL: 'http/json', BSP_SCHEDULE_DELAY: '10', ...variables });
  for (const [name, value] of all) process.env[`OTEL_${name}`] = value;
  t.teardown(() => all.forEach(([name]) => Reflect.deleteProperty(process.env, `OTEL_${name}`)));
}

t.test('without an endpoint, nothing of the SDK is loaded', async (t) => {
  // prom-client loads the API, which does nothing by itself.
  const isLoaded = () =>
    Object.keys(createRequire(import.meta.url).cache).some((path) => /@opentelemetry\/(?!api\/)/.test(path));
  const service = await Service.start(t);
  await service.put('p', adding(1));
  t.equal((await service.post('p/run', frame, { traceparent: newParent().traceparent })).status, 200);
  t.notOk(isLoaded());
  await import('../../src/stats/tracing/sampler.js');
  t.ok(isLoaded(), 'it would show');
});

t.test('the standard variables', async (t) => {
  const on = { OTEL_EXPORTER_OTLP_ENDPOINT: ' http://collector:4318\n' };
  t.equal(protocolIn(on), 'http/protobuf');
  t.equal(protocolIn({ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'c:4317', OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc' }), 'grpc');
  for (const off of [{ OTEL_SDK_DISABLED: 'True' }, { OTEL_TRACES_EXPORTER: 'none' }])
    t.equal(protocolIn({ ...on, ...off }), undefined);
  t.equal(protocolIn({ OTEL_EXPORTER_OTLP_ENDPOINT: '' }), undefined);
  t.throws(() => protocolIn({ OTEL_EXPORTER_OTLP_ENDPOINT: 'collector:4318' }), /must be a URL such as/);
  t.throws(() => protocolIn({ ...on, OTEL_EXPORTER_OTLP_PROTOCOL: 'udp' }), /must be one of/);
});

t.test("the exporter's heap is seldom collected, and its garbage does not show", async (t) => {
  let [now, usedBytes] = [0, 5];
  const usage = async (after?: string) => ({ usedBytes: after ? usedBytes : 99, totalBytes: 100, limitBytes: 200 });
  const heap = seldomCollected({ usage }, () => now);
  const used = async (after?: 'collect' | 'shrink') => (await heap.usage(after)).usedBytes;
  t.equal(await used('collect'), 5);
  usedBytes = 6;
  t.same([await used(), await used('collect'), await used('shrink')], [5, 5, 6]);
  [now, usedBytes] = [300_000, 7];
  t.equal(await used('collect'), 7, 'a leak would still show');
});

t.test('the samplers', async (t) => {
  const { createSample } = await import('../../src/stats/tracing/sampler.js');
  const sampleBy = (sampler: string, ratio: string) => {
    setVariables(t, { TRACES_SAMPLER: sampler, TRACES_SAMPLER_ARG: ratio });
    return createSample();
  };
  const parents = [undefined, newParent('01'), newParent('00')];
  for (const [sampler, ratio, sampled] of [
    ['', '', [true, true, false]],
    ['always_on', '0', [true, true, true]],
    ['always_off', '', [false, false, false]],
    ['traceidratio', '0', [false, false, false]],
    ['parentbased_traceidratio', '0', [false, true, false]],
    [' ParentBased_TraceIdRatio ', '', [true, true, false]],
  ] as const)
    t.same(parents.map(sampleBy(sampler, ratio)).map(Boolean), sampled, sampler);
  const share = Array.from({ length: 10_000 }, () => undefined).filter(sampleBy('traceidratio', '0.1')).length / 10_000;
  t.ok(share > 0.08 && share < 0.12, `${share} were sampled`);
  for (const ratio of ['1%', '0,01', '2']) t.throws(() => sampleBy('traceidratio', ratio), /must be from 0 to 1/);
  t.throws(() => sampleBy('ratio', '1'), /must be one of/);
});

t.test('calls are traced', async (t) => {
  const receiver = await startReceiver(t);
  setVariables(t, {
    EXPORTER_OTLP_ENDPOINT: receiver.url,
    EXPORTER_OTLP_HEADERS: 'x-tenant=vision',
    RESOURCE_ATTRIBUTES: 'team=ml',
    TRACES_SAMPLER: 'parentbased_always_off',
  });
  const root = t.testdir({ 'a.bin': 'a' });
  const token = 'secret-token';
  const authorization = `Bearer ${token}`;
  const flags = { 'state-dir': root, 'data-roots': root, 'grpc-port': '0', 'socket-threads': '1' };
  const service = await Service.start(t, { ...flags, 'api-tokens': token });
  const url = `127.0.0.1:${service.port}`;
  const client = new Client(url, { token });
  t.teardown(() => client.close());
  const put = async (name: string, spec: object) => (await service.request('PUT', name, spec, { authorization })).json;
  const post = (path: string, body: object | undefined, traceparent: string, more = {}) =>
    service.post(path, body, { authorization, traceparent, ...more });
  const { revision } = await put('p', adding(1));
  await put('r', readerSpec('file', { files: ['a.bin'] }));

  async function open(name: string, traceparent: string) {
    const socket = new WebSocket(`ws://${url}/v1/pipelines/${name}/stream`, {
      headers: { authorization, traceparent },
    });
    t.teardown(() => socket.terminate());
    await once(socket, 'open');
    return socket;
  }

  await t.test("each protocol and client continues the caller's trace", async (t) => {
    const rpc = connect(t, service.grpcPort);
    const input = { name: 'x', datatype: 'UINT8', shape: [1, 1] };
    const request = { model_name: 'p', inputs: [input], raw: [Buffer.of(1)] };
    const triton = { inputs: [{ ...input, data: [1] }] };
    const inputs = { x: [new Uint8Array(1)] };
    const other = newParent().traceparent;
    const ways: [way: string, transport: string, send: (traceparent: string) => Promise<unknown>][] = [
      ['a header', 'http', (parent) => post('p/run', frame, parent)],
      ["a frame's metadata", 'http', (traceparent) => post('p/run', frameOf([filled([1])], { traceparent }), other)],
      ["Triton's header", 'http', (parent) => post('/v2/models/p/infer', triton, parent)],
      [
        "Triton's parameters",
        'http',
        (traceparent) => post('/v2/models/p/infer', { ...triton, parameters: { traceparent } }, other),
      ],
      ['gRPC', 'grpc', (traceparent) => rpc.infer(request, { headers: { authorization, traceparent } })],
      [
        'a request of a gRPC stream',
        'grpc',
        async (traceparent) => {
          const { duplex, next } = rpc.stream({ authorization, traceparent: other });
          duplex.end({ ...request, parameters: { traceparent: { text: traceparent } } });
          await next();
        },
      ],
      ["a WebSocket's handshake", 'websocket', async (parent) => (await open('p', parent)).send(frame)],
      ["TypeScript's run", 'http', (traceparent) => client.run('p', inputs, { traceparent })],
      ["TypeScript's map", 'websocket', (traceparent) => collect(client.map('p', [inputs], { traceparent }))],
    ];
    for (const [way, transport, send] of ways) {
      const parent = newParent();
      await send(parent.traceparent);
      const { root, stages } = await receiver.callOf(parent);
      const attributes = { 'headrace.pipeline': 'p', 'headrace.revision': revision, 'headrace.transport': transport };
      t.has(root, { name: 'call p', kind: SERVER, parentSpanId: PARENT_ID, attributes }, way);
      t.match(stages.map(({ name }) => name).join(), /^receive,wait,plan,wait,compute(,deliver)?$/);
    }
  });

  await t.test("Python's client does", { skip: python.skip }, async (t) => {
    const parents = [newParent(), newParent(), newParent()];
    const script = `
import sys, headrace
client = headrace.Client()
client.run("p", [b"a"], traceparent=sys.argv[1])
list(client.map("p", [[b"a"]], traceparent=sys.argv[2]))
client.run("r", traceparent=sys.argv[3])`;
    const env = { ...python.env, HEADRACE_URL: url, HEADRACE_TOKEN: token };
    await promisify(execFile)(python.python, ['-c', script, ...parents.map((each) => each.traceparent)], { env });
    const calls = await Promise.all(parents.map(receiver.callOf));
    t.same(
      calls.map(({ root }) => root.name),
      ['call p', 'call p', 'call r'],
    );
  });

  await t.test("a reader's batches continue the trace of their stream", async (t) => {
    const parent = newParent();
    (await open('r', parent.traceparent)).send('{"type": "credit", "batches": 1}');
    const { root, stages } = await receiver.callOf(parent);
    t.has(root, { name: 'call r', parentSpanId: PARENT_ID, attributes: { 'headrace.transport': 'reader' } });
    t.equal(stages[0]?.name, 'read');
  });

  await t.test("the stages have the engine's own times", async (t) => {
    await put('photo', chain([['decoders.image'], ['gaussian_blur', { sigma: 3 }]], { num_threads: 1 }));
    const parents = [newParent(), newParent()];
    const socket = await open('photo', newParent('00').traceparent);
    const photo = file(png(1500, 1000, 9));
    const sentAt = Date.now();
    for (const { traceparent } of parents) socket.send(frameOf([photo], { traceparent, tracestate: 'vendor=1' }));
    const calls = await Promise.all(parents.map(receiver.callOf));
    for (const { root, stages } of calls) {
      t.match(stages.map(({ name }) => name).join(), /^receive,wait,plan,wait,decode,compute(,deliver)?$/);
      const times = [sentAt - 3, root.from, ...stages.flatMap(({ from, to }) => [from, to]), root.to, Date.now() + 3];
      t.same(
        times,
        times.toSorted((a, b) => a - b),
        'one follows another, within the call',
      );
      t.has(root, { traceState: 'vendor=1', attributes: { 'headrace.samples': 1 } });
    }
    const named = (name: string) => calls.flatMap(({ stages }) => stages.filter((stage) => stage.name === name));
    const stats = await service.request('GET', 'photo/stats', undefined, { authorization });
    const steps = stats.json.stages as { op: string; seconds: number }[];
    for (const [name, op] of Object.entries({ decode: 'decoders.image', compute: 'gaussian_blur' })) {
      const counted = 1000 * (steps.find((step) => step.op === op)?.seconds ?? NaN);
      const traced = named(name).reduce((sum, { from, to }) => sum + to - from, 0);
      t.ok(counted > 0.2 && Math.abs(traced - counted) < 0.05, `${name}: ${traced} ms, and ${counted} in the stats`);
    }
    // With one thread, the second call cannot decode until the first has computed.
    const [[firstCompute], [, secondDecode]] = [named('compute'), named('decode')];
    const lastWait = named('wait').at(-1);
    t.ok(firstCompute && lastWait && lastWait.to >= firstCompute.to && lastWait.to === secondDecode?.from);
  });

  await t.test('a failure has its code, and no detail', async (t) => {
    const [bad, refused] = [newParent(), newParent()];
    await post('photo/run', file(png(50, 50, 9).subarray(0, 60)).data, bad.traceparent);
    await post(`p/run?sample=${token}`, frame, refused.traceparent, { cookie: token, baggage: `a=${token}` });
    const [failed, early] = await Promise.all([receiver.callOf(bad), receiver.callOf(refused)]);
    t.has(failed.root, { status: { code: ERROR }, attributes: { 'error.type': 'bad_samples' } });
    t.ok(failed.stages.some(({ name }) => name === 'plan'));
    t.has(early.root, { status: { code: ERROR }, attributes: { 'error.type': 'invalid_parameter' } });
    t.same(early.stages, []);
  });

  await t.test('the sampler holds, and a stranger leaves no span', async (t) => {
    const [before, last] = [receiver.spans.length, newParent()];
    for (const traceparent of [newParent('00').traceparent, 'nonsense', `00-${'0'.repeat(32)}-${PARENT_ID}-01`])
      t.equal((await post('p/run', frame, traceparent)).status, 200);
    t.equal((await service.post('p/run', frame, { traceparent: newParent().traceparent })).status, 401);
    await post('p/run', frame, last.traceparent);
    const { root } = await receiver.callOf(last);
    t.same(new Set(receiver.spans.slice(before).map(({ traceId }) => traceId)), new Set([last.traceId]));
    t.has(root.resource, { 'service.name': 'headrace', team: 'ml' });
    t.has(receiver.requests[0], { url: '/v1/traces', headers: { 'x-tenant': 'vision' } });
    t.notMatch(JSON.stringify(receiver.requests.map(({ headers, body }) => [headers, String(body)])), token);
  });
});

t.test('a receiver that hangs holds up no call, and only a bounded queue waits for it', async (t) => {
  const receiver = await startReceiver(t);
  const [queue, batch] = [64, 16];
  const sizes = { BSP_MAX_QUEUE_SIZE: `${queue}`, BSP_MAX_EXPORT_BATCH_SIZE: `${batch}` };
  setVariables(t, { EXPORTER_OTLP_ENDPOINT: receiver.url, EXPORTER_OTLP_TIMEOUT: '60000', ...sizes });
  const goOn = receiver.hang();
  const service = await Service.start(t, { 'socket-threads': '0' });
  await service.put('p', adding(1));
  const stream = await service.stream('p');
  for (let call = 0; call < 300; call++) stream.socket.send(frame);
  for (let call = 0; call < 300; call++) await stream.next();
  await until('an export is under way', () => receiver.requests.length > 0);
  t.equal(receiver.requests.length, 1);
  const stopping = service.stop();
  await until('the queue is flushed', () => receiver.requests.length > 1);
  goOn();
  await stopping;
  t.ok(receiver.spans.length > batch && receiver.spans.length <= queue + batch, `${receiver.spans.length} spans came`);
});

t.test('a receiver that is down is reported once', async (t) => {
  const [port] = await freePorts(1);
  setVariables(t, { EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`, EXPORTER_OTLP_TIMEOUT: '100' });
  const log: string[] = [];
  const service = await Service.start(t, { 'log-level': 'warn' }, { write: (line) => log.push(line) });
  await service.put('p', adding(1));
  await service.post('p/run', frame);
  await until('it is logged', () => log.length > 0);
  t.equal((await service.post('p/run', frame)).status, 200);
  await service.stop();
  t.match(log.join(), /^[^\n]*(ECONNREFUSED|timed out)[^\n]*Tracing has a fault"}\n$/);
});

t.test('spans go over gRPC too', async (t) => {
  const [server, got] = [new grpc.Server(), [] as Buffer[]];
  const same = (bytes: Buffer) => bytes;
  const take = ({ request }: { request: Buffer }, done: grpc.sendUnaryData<Buffer>) => {
    got.push(request);
    done(null, Buffer.of());
  };
  server.register('/opentelemetry.proto.collector.trace.v1.TraceService/Export', take, same, same, 'unary');
  const port = await promisify(server.bindAsync.bind(server))('127.0.0.1:0', grpc.ServerCredentials.createInsecure());
  t.teardown(() => server.forceShutdown());
  setVariables(t, { EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${port}`, EXPORTER_OTLP_PROTOCOL: 'grpc' });
  const service = await Service.start(t);
  await service.put('p', adding(1));
  await service.post('p/run', frame);
  await t.resolves(until('the call has come', () => Buffer.concat(got).includes('call p')));
});

t.test('a server that stops sends its last spans, and exits though they get no answer', async (t) => {
  const receiver = await startReceiver(t);
  receiver.hang();
  const { child, exited, request, log } = await spawnServer(t, {
    HEADRACE_STATE_DIR: t.testdir(),
    OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url,
    OTEL_EXPORTER_OTLP_TIMEOUT: '600000',
    OTEL_BSP_SCHEDULE_DELAY: '600000',
  });
  const { traceId, traceparent } = newParent();
  await request('POST', 'classify/run', png(300, 300, 1), { traceparent });
  t.same(receiver.requests, []);
  child.kill('SIGINT');
  t.same(await exited, [0, null]);
  t.equal(receiver.requests[0]?.headers['content-type'], 'application/x-protobuf');
  for (const part of [Buffer.from(traceId, 'hex'), 'call classify', 'decode'])
    t.ok(receiver.requests[0]?.body.includes(part));
  t.match(log.join(), 'The last spans could not be exported');
});
