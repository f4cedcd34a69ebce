import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import * as http2 from 'node:http2';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { encodeFrame } from '../../src/frames/frame.js';
import { Service, until } from '../support/service.js';
import { connect, refusalOf, type Response, SERVICE, writerOf } from './grpc-client.js';

const MIB = 2 ** 20;
const ECHO = { batch_size: 4, nodes: [{ id: 'x', op: 'external_source' }], outputs: [{ name: 'y', from: 'x' }] };

/** One sample of bytes for `x`. */
const requestOf = (bytes: Uint8Array, more: object = {}) => ({
  model_name: 'echo',
  inputs: [{ name: 'x', datatype: 'UINT8', shape: [1, bytes.length] }],
  raw: [bytes],
  ...more,
});
const SMALL = requestOf(Buffer.from('abc'));

const service = await Service.start(t, {
  'grpc-port': '0',
  'max-frame-bytes': '12Mi',
  'max-header-bytes': '64Ki',
  'max-queued-calls': '8',
  'register-shared-memory': 'on',
});
await service.put('echo', ECHO);
const client = connect(t, service.grpcPort);

/** A call that sends only the first `sent` bytes of its message, and reads nothing, as no gRPC library would. */
function rawCall(t: Test, request: object, { sent = Infinity, headers = {}, port = service.grpcPort } = {}) {
  const session = http2.connect(`http://127.0.0.1:${port}`).on('error', () => undefined);
  t.teardown(() => session.destroy());
  const path = { ':method': 'POST', ':path': `${SERVICE}/ModelInfer`, 'content-type': 'application/grpc' };
  const stream = session.request({ ...path, ...headers }).on('error', () => undefined);
  const message = Buffer.concat([Buffer.alloc(5), writerOf('InferRequest')(request)]);
  message.writeUInt32BE(message.length - 5, 1);
  stream.write(message.subarray(0, sent));
  const response = new Promise<http2.IncomingHttpHeaders>((resolve) => stream.once('response', resolve));
  return { session, stream, response, rest: message.subarray(sent) };
}

t.test('tensors come back as they went, raw or as contents, plain or compressed', async (t) => {
  const large = randomBytes(9 * MIB + 1);
  const answer = await client.infer(requestOf(large, { id: 'é', model_name: 'ECHO', model_version: '1' }));
  t.match(answer, { id: 'é', outputs: [{ name: 'y', datatype: 'UINT8', shape: [1, large.length] }] });
  t.ok(answer.raw[0]?.equals(large), 'a message of many windows');

  const file = randomBytes(MIB / 4);
  for (const [datatype, contents, expected] of [
    ['BOOL', { bools: [true, false] }, Uint8Array.of(1, 0)],
    ['INT16', { ints: [-3, 300] }, Int16Array.of(-3, 300)],
    ['UINT8', { uints: [0, 255] }, Uint8Array.of(0, 255)],
    ['INT64', { longs: [-(2 ** 40), 1] }, BigInt64Array.of(-(2n ** 40n), 1n)],
    ['FP32', { floats: [0.5, Infinity] }, Float32Array.of(0.5, Infinity)],
    ['BYTES', { files: [file, file] }, new Uint8Array([...file, ...file])],
  ] as const) {
    const { raw } = await client.infer({ model_name: 'echo', inputs: [{ name: 'x', datatype, shape: [2], contents }] });
    t.ok(raw[0]?.equals(Buffer.from(expected.buffer)), datatype);
  }
  for (const algorithm of [1, 2]) {
    const packing = connect(t, service.grpcPort, { 'grpc.default_compression_algorithm': algorithm });
    t.ok((await packing.infer(requestOf(file))).raw[0]?.equals(file), `compression ${algorithm}`);
    t.match(await refusalOf(packing.infer(requestOf(Buffer.alloc(13 * MIB)))), { status: 'RESOURCE_EXHAUSTED' });
  }
  await service.drains(t);
});

t.test('a refusal has a status, a code and the cause', async (t) => {
  const input = (more: object) => ({ model_name: 'echo', inputs: [{ name: 'x', shape: [1], ...more }] });
  const many = input({ datatype: 'UINT8', contents: { uints: Array<number>(70_000).fill(1) } });
  for (const [request, status, code, detail] of [
    [{ ...SMALL, model_name: 'ëcho' }, 'NOT_FOUND', 'pipeline_not_found', /"ëcho"/],
    [{ ...SMALL, model_version: '7' }, 'NOT_FOUND', 'pipeline_not_found', /version "7"/],
    [{ ...SMALL, model_name: '' }, 'INVALID_ARGUMENT', 'invalid_input', /needs model_name/],
    [{ ...SMALL, raw: [] }, 'INVALID_ARGUMENT', 'invalid_input', /raw_input_contents has 0 entries/],
    [{ ...SMALL, raw: [Buffer.of(1)] }, 'INVALID_ARGUMENT', 'invalid_input', /has 1 bytes/],
    [input({ datatype: 'FP32', contents: { ints: [1] } }), 'INVALID_ARGUMENT', 'invalid_input', /fp32_contents/],
    [many, 'RESOURCE_EXHAUSTED', 'too_large', /HEADRACE_MAX_HEADER_BYTES/],
    [Buffer.from('\n\x04echo*\x7f'), 'INVALID_ARGUMENT', 'bad_request', /not the protobuf/],
    [requestOf(Buffer.alloc(12 * MIB)), 'RESOURCE_EXHAUSTED', 'too_large', /12 MiB.*HEADRACE_MAX_FRAME_BYTES/],
  ] as const) {
    t.match(await refusalOf(client.infer(request)), { status, code, detail }, String(detail));
  }
  t.match(await refusalOf(client.call(`${SERVICE}/TraceSetting`, 'Empty', 'Empty', {})), { status: 'UNIMPLEMENTED' });
  const oversized = rawCall(t, requestOf(Buffer.alloc(12 * MIB)), { sent: 5000 });
  t.match(await oversized.response, { 'headrace-code': 'too_large' }, 'it need not be sent to be refused');
  t.match(await rawCall(t, SMALL, { headers: { 'content-type': 'text/plain' } }).response, { ':status': 415 });
  await service.drains(t);
});

t.test('a stream answers in order, is held back by a full queue, and outlives its bad requests', async (t) => {
  const { duplex, next, ended } = client.stream();
  const requests = Array.from({ length: 100 }, (_, index) => requestOf(randomBytes(1000), { id: String(index) }));
  requests[3] = requestOf(Buffer.alloc(12 * MIB), { id: '3' });
  requests[5] = requestOf(Buffer.alloc(MIB), { id: '5', model_name: 'absent' });
  for (const request of requests) duplex.write(request);
  duplex.end();
  const seen = [];
  for (const request of requests) {
    const { error, response } = await next();
    seen.push(`${response.id} ${response.raw[0]?.equals(request.raw[0] as Buffer) ?? error}`);
  }
  t.match(seen.splice(5, 1)[0], /^5 .*"absent"/);
  t.match(seen.splice(3, 1)[0], /^3 .*HEADRACE_MAX_FRAME_BYTES/);
  t.same(
    seen,
    [...requests.keys()].filter((index) => index !== 3 && index !== 5).map((index) => `${index} true`),
  );
  t.match(await ended, { status: 'OK' });

  const strict = client.stream({ triton_grpc_error: 'true' });
  strict.duplex.write({ ...SMALL, model_name: 'absent' });
  t.match(await strict.ended, { status: 'NOT_FOUND' }, 'unless the client asks for a status');
  await service.drains(t);
});

t.test('a message is in the budget as it arrives, until the call is cancelled, late or stalled', async (t) => {
  const request = requestOf(Buffer.alloc(4 * MIB));
  const isHeld = async () => (await service.liveBytes('request')) >= 4 * MIB;
  const cancelled = rawCall(t, request, { sent: MIB });
  await until('the message has its lease', isHeld);
  cancelled.stream.close(http2.constants.NGHTTP2_CANCEL);
  await service.drains(t);

  for (const [headers, code] of [
    [{ 'grpc-timeout': '50m' }, 'deadline_exceeded'],
    [{ 'headrace-timeout': '50' }, 'deadline_exceeded'],
  ] as const) {
    t.match(await rawCall(t, request, { sent: 8000, headers }).response, { 'grpc-status': '4', 'headrace-code': code });
  }
  const { grpcPort: port } = await Service.start(t, { 'grpc-port': '0', 'stall-seconds': '1' });
  const stalled = rawCall(t, { ...request, model_name: 'classify' }, { sent: 8000, port });
  t.match(await stalled.response, { 'headrace-code': 'request_timeout' });
  await service.drains(t);
});

t.test('a deadline stops the engine', async (t) => {
  const nodes = [
    { id: 'x', op: 'external_source', args: { layout: 'HWC' } },
    { id: 'large', op: 'resize', inputs: ['x'], args: { size: [3000, 3000] } },
    { id: 'blur', op: 'gaussian_blur', inputs: ['large'], args: { window_size: 1001 } },
  ];
  await service.put('slow', { ...ECHO, nodes, outputs: [{ name: 'y', from: 'blur' }] });
  const inputs = [{ name: 'x', datatype: 'UINT8', shape: [1, 1, 1, 3] }];
  const late = client.infer({ ...SMALL, model_name: 'slow', inputs }, { deadline: Date.now() + 400 });
  t.match(await refusalOf(late), { status: 'DEADLINE_EXCEEDED' });
  await service.drains(t);
  t.match((await service.get('/v1/pipelines/slow/stats')).json, { failed_calls: 1 });
});

t.test('a response that is not read goes back when its client resets or leaves, or its pipeline goes', async (t) => {
  await service.put('brief', ECHO);
  for (const leave of ['reset', 'disconnect', 'delete']) {
    const { session, stream, response } = rawCall(t, requestOf(Buffer.alloc(4 * MIB), { model_name: 'brief' }));
    await response;
    t.ok((await service.liveBytes()) >= 4 * MIB, 'the response is held');
    if (leave === 'reset') stream.close(http2.constants.NGHTTP2_CANCEL);
    else if (leave === 'disconnect') session.destroy();
    else t.equal((await service.request('DELETE', '/v1/pipelines/brief')).status, 204);
    await service.drains(t);
  }
});

t.test('regions, statistics and metrics are shared with HTTP', async (t) => {
  const key = `headrace-test-${process.pid}`;
  writeFileSync(`/dev/shm/${key}`, 'abcdefgh........');
  t.teardown(() => rmSync(`/dev/shm/${key}`));
  await client.call(`${SERVICE}/SystemSharedMemoryRegister`, 'SystemRegion', 'Empty', {
    name: 'r',
    key,
    byte_size: 16,
  });
  t.match((await service.get('/v2/systemsharedmemory/status')).json, [{ name: 'r', byte_size: 16 }]);
  const at = (offset: number) => ({
    shared_memory_region: { text: 'r' },
    shared_memory_byte_size: { signed: 8 },
    shared_memory_offset: { signed: offset },
  });
  await service.put('counted', ECHO);
  const inputs = [{ name: 'x', datatype: 'UINT8', shape: [2, 4], parameters: at(0) }];
  await client.infer({ model_name: 'counted', inputs, outputs: [{ name: 'y', parameters: at(8) }] });
  t.equal(readFileSync(`/dev/shm/${key}`, 'utf8'), 'abcdefghabcdefgh');
  await client.call(`${SERVICE}/SystemSharedMemoryUnregister`, 'Named', 'Empty', {});
  t.same((await service.get('/v2/systemsharedmemory/status')).json, []);

  const cuda = { name: 'c', raw_handle: Buffer.alloc(64), device_id: 99, byte_size: 8 };
  const registering = client.call(`${SERVICE}/CudaSharedMemoryRegister`, 'CudaRegistration', 'Empty', cuda);
  t.match(await refusalOf(registering), { code: 'no_gpu' });
  t.match((await service.get('/v2/models/counted/stats')).json, { model_stats: [{ inference_count: 2 }] });
  const metrics = (await service.get('/metrics')).bytes.toString();
  t.match(metrics, 'headrace_calls_total{pipeline="counted"} 1');
  t.match(metrics, /headrace_grpc_request_duration_seconds_count{method="ModelStreamInfer",status="OK"} 98\n/);
});

t.test("a model's metadata has the extents that its spec fixes, and they are true", async (t) => {
  const steps = (...list: [op: string, args?: object, ...constants: unknown[]][]) =>
    list.map(([op, args, ...constants], index) => ({
      id: `n${index + 1}`,
      op,
      args,
      inputs: [`n${index}`, ...constants],
    }));
  const decode: [string] = ['decoders.image'];
  const square: [string, object] = ['resize', { size: 6 }];
  const raw = [Buffer.concat([Buffer.from('P6 12 8 255\n'), randomBytes(12 * 8 * 3)])];
  const inputs = [{ name: 'n0', datatype: 'UINT8', shape: [1, raw[0]?.length] }];
  for (const [nodes, fixed] of [
    [steps(decode, ['crop_mirror_normalize', { crop: [4, 5] }]), [3, 4, 5]],
    [steps(decode, square, ['crop_mirror_normalize', { output_layout: 'HWC', pad_output: true }]), [6, 6, -1]],
    [steps(['decoders.image', { output_type: 'gray' }], ['resize', { resize_y: 4 }], ['flip']), [4, -1, 1]],
    [steps(decode, ['resize', { size: [6, 6], mode: 'not_larger' }]), [-1, -1, 3]],
    [steps(decode, ['resize', { size: [6, 6], max_size: 5 }]), [-1, -1, 3]],
    [steps(decode, ['crop', { crop: [20, 4], out_of_bounds_policy: 'trim_to_shape' }]), [-1, -1, 3]],
    [steps(decode, ['random_resized_crop', { size: [2, 7] }], ['math.mul', {}, 2], ['transpose']), [3, 7, 2]],
    [steps(decode, square, ['rotate', { angle: 45 }]), [-1]],
  ] as const) {
    const outputs = [{ name: 'y', from: nodes.at(-1)?.id }];
    await service.put('shaped', { batch_size: 1, nodes: [{ id: 'n0', op: 'external_source' }, ...nodes], outputs });
    const told = await client.call<Response>(`${SERVICE}/ModelMetadata`, 'Named', 'ModelMetadata', { name: 'shaped' });
    t.same(told.outputs[0]?.shape, [-1, ...fixed], JSON.stringify(nodes.at(-1)));
    const real = (await client.infer({ model_name: 'shaped', inputs, raw })).outputs[0]?.shape ?? [];
    t.ok(fixed.every((extent, axis) => extent === -1 || extent === real[axis + 1]));
  }
});

t.test('parameters, BF16 and concat outputs come through', async (t) => {
  const nodes = [
    { id: 'x', op: 'external_source' },
    { id: 'scaled', op: 'math.mul', inputs: ['x', { parameter: 'gain' }] },
    { id: 'brain', op: 'cast', inputs: ['scaled'], args: { dtype: 'bfloat16' } },
  ];
  const parameters = { gain: { default: 1.5, maximum: 10 } };
  await service.put('tuned', {
    batch_size: 2,
    parameters,
    nodes,
    outputs: [{ name: 'y', from: 'brain', concat: true }],
  });
  const inputs = [{ name: 'x', datatype: 'BYTES', shape: [2], contents: { files: [Buffer.of(1), Buffer.of(2, 4)] } }];
  const scaled = (gain: object) => client.infer({ model_name: 'tuned', inputs, parameters: { gain } });
  for (const gain of [{ signed: 2 }, { unsigned: 2 }, { real: 2 }, { text: '2' }]) {
    const { outputs, raw } = await scaled(gain);
    t.match(outputs, [
      { name: 'y', datatype: 'BF16', shape: [3] },
      { name: 'y.counts', datatype: 'INT64', shape: [2] },
    ]);
    t.same(raw, [
      Buffer.from(Uint16Array.of(0x4000, 0x4080, 0x4100).buffer),
      Buffer.from(BigInt64Array.of(1n, 2n).buffer),
    ]);
  }
  t.match(await refusalOf(scaled({ real: 11 })), { status: 'INVALID_ARGUMENT', detail: /"gain"/ });
});

t.test('an input with repeat_last may be left out, and a stream repeats only its own', async (t) => {
  const nodes = [
    { id: 'x', op: 'external_source' },
    { id: 'k', op: 'external_source', args: { repeat_last: true } },
    { id: 'sum', op: 'math.add', inputs: ['x', 'k'] },
  ];
  await service.put('adds', { batch_size: 4, nodes, outputs: [{ name: 'y', from: 'sum' }] });
  const adding = (values: Record<string, number[]>) => ({
    model_name: 'adds',
    inputs: Object.entries(values).map(([name, { length }]) => ({ name, datatype: 'UINT8', shape: [length] })),
    raw: Object.values(values).map((each) => Buffer.from(each)),
  });
  const sumsIn = ({ raw }: Response) => [...(raw[0] ?? [])];
  t.match(await refusalOf(client.infer(adding({ x: [1] }))), { detail: /"k" has no last batch/ });
  t.same(sumsIn(await client.infer(adding({ x: [1, 2], k: [10, 20] }))), [11, 22]);
  t.same(sumsIn(await client.infer(adding({ x: [3, 4] }))), [13, 24]);
  t.match(await refusalOf(client.infer(adding({ k: [1] }))), { detail: /no sample for input "x"/ });

  const { duplex, next, ended } = client.stream();
  for (const values of [{ x: [0] }, { x: [1], k: [100] }, { x: [2, 3, 4] }]) duplex.write(adding(values as never));
  t.match(await next(), { error: /no last batch/ });
  t.same([sumsIn((await next()).response), sumsIn((await next()).response)], [[101], [102, 103, 104]]);
  duplex.end();
  await ended;

  const frameOf = (...values: number[]) =>
    encodeFrame([['x', { dtype: 'uint8', shape: [values.length], data: Uint8Array.from(values) }]]);
  const lastTwo = (bytes: Buffer) => [...bytes.subarray(-2)];
  t.same(lastTwo((await service.post('adds/run', frameOf(5, 6))).bytes), [15, 26], 'HTTP shares those of single calls');
  await service.post('adds/inputs/x', frameOf(7, 8));
  t.same(lastTwo((await service.post('adds/run')).bytes), [17, 28], 'and so do fed batches');
  const socket = await service.stream('adds');
  socket.socket.send(frameOf(1, 2));
  t.match(await socket.nextJson(), { detail: /no last batch/ });
  t.equal((await service.liveBytes('repeat_last')) > 0, true);
  await service.request('DELETE', 'adds');
  await service.drains(t);
});

t.test('TLS and tokens hold, and probes need no token', async (t) => {
  const folder = t.testdir();
  const [cert, key, token] = [join(folder, 'cert.pem'), join(folder, 'key.pem'), 't'.repeat(32)];
  const subject = ['-subj', '/CN=localhost', '-keyout', key, '-out', cert];
  execFileSync(
    'openssl',
    ['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', ...subject],
    { stdio: 'ignore' },
  );
  const flags = { 'state-dir': join(folder, 'state'), 'grpc-port': '0', 'api-tokens': token };
  const { grpcPort } = await Service.start(t, { ...flags, 'tls-cert': cert, 'tls-key': key });
  const { call, stream } = connect(t, grpcPort, { 'grpc.ssl_target_name_override': 'localhost' }, readFileSync(cert));
  t.same(await call('/grpc.health.v1.Health/Check', 'Named', 'Health', {}), { status: 1 });
  t.same(await call(`${SERVICE}/ServerReady`, 'Empty', 'Verdict', {}), { holds: true });
  const ask = (given: string) =>
    call(`${SERVICE}/ModelReady`, 'Named', 'Verdict', { name: 'classify' }, { headers: { authorization: given } });
  t.same(await ask(`Bearer ${token}`), { holds: true });
  t.match(await refusalOf(ask('Bearer other')), { status: 'UNAUTHENTICATED' });
  t.match(await stream().ended, { status: 'UNAUTHENTICATED' });
  t.match(await refusalOf(connect(t, grpcPort).infer(SMALL)), { status: 'UNAVAILABLE' }, 'plain text is not served');
});

t.test('a shutdown finishes the calls under way, and ends the streams', async (t) => {
  const stopping = await Service.start(t, { 'grpc-port': '0', 'shutdown-grace-seconds': '20' });
  await stopping.put('echo', ECHO);
  const open = connect(t, stopping.grpcPort).stream();
  open.duplex.write(SMALL);
  await open.next();
  const call = rawCall(t, requestOf(Buffer.alloc(MIB)), { sent: 8000, port: stopping.grpcPort });
  await until('the call is admitted', async () => (await stopping.liveBytes('request')) > 0);
  const stopped = stopping.stop();
  t.match(await open.ended, { status: 'UNAVAILABLE', code: 'shutting_down' });
  const trailers = once(call.stream.end(call.rest).resume(), 'trailers');
  t.match(await trailers, [{ 'grpc-status': '0' }]);
  await stopped;
});
