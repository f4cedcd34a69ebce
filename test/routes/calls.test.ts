import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import t from 'tap';
import { decodeFrame } from '../../src/frames/frame.js';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import { chain, file, filled, frameOf, png, samplesIn, valuesOf } from '../support/inputs.js';
import { listen } from '../support/loopback.js';
import { type Answer, Service } from '../support/service.js';

const folder = t.testdir({
  state: {},
  secret: 'S',
  data: { 'a é.bin': 'AB', empty: '', link: t.fixture('symlink', '../secret') },
});
const large = Buffer.alloc(2_500_001, 'large file');
writeFileSync(join(folder, 'data/large'), large);

const asked: string[] = [];
const store = createServer(({ url = '' }, response) => {
  asked.push(url);
  if (url === '/open/hangs') return;
  response.writeHead({ '/open/a': 200, '/open/down': 503 }[url] ?? 404, { 'content-length': 2 }).end('CD');
});
const origin = `http://127.0.0.1:${await listen(store)}`;
t.teardown(() => store.close().closeAllConnections());

const service = await Service.start(t, {
  'state-dir': join(folder, 'state'),
  'data-roots': `${join(folder, 'data')},${origin}/open`,
  'max-frame-bytes': '4Mi',
  'max-header-bytes': '64Ki',
  'max-pipelines': '6',
  device: 'auto',
});
await service.put('echo', chain([], {}, true));
await service.put('lenient', chain([], { on_error: 'skip' }, true));

const JSON_TYPE = { 'content-type': 'application/json; charset=utf-8' };
const call = (body: object | string, path = 'echo/run', headers = {}) =>
  service.post(path, body, { ...JSON_TYPE, ...headers });
const send = (...x: unknown[]) => call({ inputs: { x } });
const filesIn = ({ bytes }: Answer) => samplesIn(bytes).map(({ data }) => Buffer.from(data));
const textsIn = (answer: Answer) => filesIn(answer).map(String);
const tensorsIn = ({ bytes }: Answer) => samplesIn(bytes).map((each) => [each.dtype, each.shape, valuesOf(each)]);
const formOf = (...fields: [string, string | Blob][]) => {
  const form = new FormData();
  for (const [name, value] of fields) form.append(name, value);
  return form;
};

t.test('base64 comes as any language writes it, short or long', async (t) => {
  for (const length of [0, 1, 2, 3, 700, 600_001]) {
    const bytes = Buffer.alloc(length, Buffer.of(0xfb, 0xff, 0xfe, 1, 2));
    const text = bytes.toString('base64');
    const escaped = text.replace(/\//g, '\\/').replace(/\+/g, '\\u002B').replace(/=/g, '\\u003d');
    for (const sample of [
      `{"b64": "${text}"}`,
      `{"b64": "${bytes.toString('base64url')}"}`,
      `{"b64": "${text.replace(/.{76}/g, '$&\\r\\n')}\\n"}`,
      `{"b64": "${escaped}"}`,
      `"data:image/png;base64,${text}"`,
      `{"url": "data:image\\/png;base64,${escaped}", "detail": "low"}`,
    ]) {
      const [got] = filesIn(await call(`{"inputs": {"x": [${sample}]}}`));
      t.ok(got?.equals(bytes), `${length} bytes as ${sample.slice(0, 30)}`);
    }
  }
  const array = Buffer.concat([encodeNpyHeader('int16', [1]), Buffer.of(255, 255)]);
  t.same(tensorsIn(await send({ b64: array.toString('base64') })), [['int16', [1], [-1]]]);
});

t.test('a JSON call has an id and a seed, and may be saved by any editor', async (t) => {
  const text = '\ufeff{\r\n  "id": "é", "seed": 7, "parameters": null,\r\n  "inputs": {"x": {"b64": "QQ=="}}\r\n}\r\n';
  for (const encoding of ['utf8', 'utf16le'] as const) {
    const answer = await call(Buffer.from(text, encoding));
    t.same([textsIn(answer), decodeFrame(answer.bytes).metadata.id], [['A'], 'é'], encoding);
  }
  await service.put('noisy', chain([['noise.gaussian']]));
  const noise = async (body: object, query = '') =>
    tensorsIn(await call({ inputs: { x: [[0.5]] }, ...body }, `noisy/run${query}`));
  t.same(await noise({ seed: 7 }), await noise({}, '?seed=7'));
  t.notSame(await noise({ seed: 7 }), await noise({ seed: '8' }));
});

t.test('other JSON is one file', async (t) => {
  for (const text of [
    '{"a": {"inputs": {"x": [1]}}}',
    '{"inputs": [1]}',
    '[{"inputs": {}}]',
    '{"a": "inputs", "b": {}}',
    '{x',
  ]) {
    t.same(textsIn(await call(text)), [text]);
  }
  t.same(textsIn(await service.post('echo/run', '{"inputs": {"x": [1]}}')), ['{"inputs": {"x": [1]}}']);
});

t.test('numbers and arrays take one type for the input', async (t) => {
  t.same(tensorsIn(await send(3, [[1], [-2]], [], [[], []])), [
    ['int32', [], [3]],
    ['int32', [2, 1], [1, -2]],
    ['int32', [0], []],
    ['int32', [2, 0], []],
  ]);
  t.same(tensorsIn(await call('{"inputs": {"x": [1, [2.0, -25e-1]]}}')), [
    ['float32', [], [1]],
    ['float32', [2], [2, -2.5]],
  ]);
  t.same(tensorsIn(await send([2 ** 40])), [['int64', [1], [2 ** 40]]]);
  t.same(tensorsIn(await send(true, [false])), [
    ['bool', [], [1]],
    ['bool', [1], [0]],
  ]);
  const long = Array.from({ length: 50_000 }, (_, index) => index / 4);
  t.same(tensorsIn(await send(long)), [['float32', [long.length], long]], 'the limit on headers does not count them');

  const typed = (dtype: string) => ({
    ...chain([], {}, true),
    nodes: [{ id: 'x', op: 'external_source', args: { dtype } }],
  });
  await service.put('noisy', typed('bfloat16'));
  t.same(tensorsIn(await call({ inputs: { x: [[257, 259]] } }, 'noisy/run')), [['bfloat16', [2], [256, 260]]]);
  await service.put('noisy', typed('uint8'));
  t.match((await call({ inputs: { x: [1, [256]] } }, 'noisy/run')).json, {
    status: 422,
    detail: /Sample 1 .* 256, but uint8/,
  });
});

t.test('a call that is malformed is refused with the cause', async (t) => {
  for (const [x, detail] of [
    ['[[[1], [2, 3]]]', /rows of different lengths/],
    ['[[[1], 2]]', /rows of different lengths/],
    ['[[[], 2]]', /rows of different lengths/],
    ['[[1,]]', /stray comma/],
    ['[[1 2]]', /lacks a comma/],
    ['[[1, "a"]]', /where a number must be/],
    ['[null]', /"null" where a number must be/],
    ['[[[[[[[[[[1]]]]]]]]]]', /more than 8 dimensions/],
    ['["photo.jpg"]', /no known form/],
    ['[{"base64": "QQ=="}]', /no known form/],
    ['[{"b64": 5}]', /no known form/],
    ['[{"b64": "QQ==", "url": "a"}]', /no known form/],
    ['[]', /no sample for input "x"/],
    ['[1, 2, 3, 4, 5]', /batch_size/],
    [`[${'1,'.repeat(100_000)}1]`, /batch_size/],
    ['[1], "y": [1]', /No input named "y"/],
    ['[1]}, "parameter": {', /Did you mean "parameters"/],
    ['[1]}, "seed": 1.5, "parameters": {', /"seed" must be/],
    ['[1,]', /JSON takes double quotes/],
    [`[1]}, "id": "${'a'.repeat(70_000)}", "parameters": {`, /HEADRACE_MAX_HEADER_BYTES/],
  ] as const) {
    const { status, json } = await call(`{"inputs": {"x": ${x}}}`);
    t.match([status < 500, json.detail], [true, detail], x.slice(0, 40));
  }
  await service.drains(t);
});

t.test('paths and URLs under the data roots are read', async (t) => {
  const absolute = join(folder, 'data/a é.bin');
  const urls = ['a é.bin', absolute, pathToFileURL(absolute).href, `${origin}/open/a`];
  t.same(textsIn(await send(...urls.map((url) => ({ url })))), ['AB', 'AB', 'AB', 'CD']);
  const [whole, empty] = filesIn(await send({ url: 'large' }, { url: 'empty' }));
  t.same([whole?.equals(large), empty?.length], [true, 0]);
  t.match((await send({ url: 'large' }, { url: 'large' })).json, { status: 413, detail: /HEADRACE_MAX_FRAME_BYTES/ });
});

t.test('a sample that cannot be had fails alone', async (t) => {
  for (const [bad, code, detail] of [
    [{ b64: 'QQ*=' }, 'invalid_sample', /not base64: it has "\*"/],
    [{ b64: 'QQ==QQ==' }, 'invalid_sample', /not base64/],
    [{ b64: `${'A'.repeat(300_000)}\u0141AAA` }, 'invalid_sample', /not base64/],
    [{ b64: 'QUJDR' }, 'invalid_sample', /cut short/],
    ['data:text/plain,hello', 'invalid_sample', /must be in base64/],
    [{ url: 'missing' }, 'file_not_found', /"missing"/],
    [{ url: '../secret' }, 'outside_data_roots', /outside/],
    [{ url: 'link' }, 'outside_data_roots', /outside/],
    [{ url: `${origin}/closed` }, 'outside_data_roots', /outside/],
    [{ url: `${origin}/open/%2e%2e/closed` }, 'outside_data_roots', /outside/],
    [{ url: `${origin}/open/missing` }, 'file_not_found', /missing/],
    [{ url: `${origin}/open/down` }, 'storage_failed', /2 tries/],
  ] as const) {
    const body = { inputs: { x: [{ b64: 'QQ' }, bad, { url: 'a é.bin' }] } };
    const errors = [{ index: 1, code, detail }];
    t.match((await call(body)).json, { status: 422, code: 'bad_samples', errors });
    const answer = await call(body, 'lenient/run');
    t.match([textsIn(answer), JSON.parse(decodeFrame(answer.bytes).metadata.errors ?? '')], [['A', 'AB'], errors]);
  }
  t.notOk(
    asked.some((url) => url.includes('closed')),
    'nothing outside the roots was asked for',
  );
  const none = await call({ inputs: { x: [{ url: 'missing' }] } }, 'lenient/run');
  t.same([none.status, textsIn(none)], [200, []]);
  const late = await call({ inputs: { x: [{ url: `${origin}/open/hangs` }] } }, 'echo/run', {
    'headrace-timeout': '50',
  });
  t.match(late.json, { code: 'deadline_exceeded' });
  await service.drains(t);
});

t.test("a form's text is numbers or an error", async (t) => {
  const post = (...values: (string | Blob)[]) =>
    service.post('echo/run', formOf(...values.map((each): [string, typeof each] => ['x', each])));
  t.same(tensorsIn(await post('64', ' 1, 2\n', '[[3]]')), [
    ['int32', [], [64]],
    ['int32', [2], [1, 2]],
    ['int32', [1, 1], [3]],
  ]);
  t.same(textsIn(await post(new Blob(['64']))), ['64']);
  t.same(tensorsIn(await post('0.5')), [['float32', [], [0.5]]]);
  for (const text of ['photo.jpg', '', '64px', '0x40']) {
    t.match((await post(text)).json, { status: 422, detail: /text must be numbers/ }, text);
  }
  const photo = png(1, 1, 0);
  const head = '--B\r\nContent-Disposition: form-data; name="x"\r\n\r\n';
  const body = Buffer.concat([Buffer.from(head), photo, Buffer.from('\r\n--B--\r\n')]);
  const answer = await service.post('echo/run', body, { 'content-type': 'multipart/form-data; boundary=B' });
  t.same(filesIn(answer), [photo], 'binary data without a file name is still a file');
});

const side = { default: 4, minimum: 2, maximum: 64 };
const sized = chain([['decoders.image'], ['resize', { resize_longer: { parameter: 'side' } }]], {
  parameters: { side },
});
const photo = png(8, 8, 9);
const sideIn = (bytes: Uint8Array) => samplesIn(bytes)[0]?.shape[0];

t.test('a parameter is set in every way, for that call alone', async (t) => {
  await service.put('sized', sized);
  const inputs = { x: [{ b64: photo.toString('base64') }] };
  const frame = (side: number) => frameOf([file(photo)], { parameters: JSON.stringify({ side }) });
  const answers = await Promise.all([
    service.post('sized/run', photo),
    service.post('sized/run?p.side=5', photo),
    call({ inputs, parameters: { side: 6 } }, 'sized/run'),
    service.post('sized/run', formOf(['side', '7'], ['x', new Blob([photo])])),
    service.post('sized/run', formOf(['x', new Blob([photo])], ['p.side', ' 9 '])),
    service.post('sized/run', frame(10)),
    service.post('sized/run?p.side=11', frame(10)),
  ]);
  t.same(
    answers.map(({ bytes }) => sideIn(bytes)),
    [4, 5, 6, 7, 9, 10, 11],
  );

  await service.post('sized/inputs/x', frame(12));
  t.equal(sideIn((await service.post('sized/run')).bytes), 12, 'a fed batch keeps its parameters');
  t.match((await service.post('sized/preview?p.side=13', photo)).json.nodes, [
    {},
    {},
    { outputs: [{ shape: [13, 13, 3] }] },
  ]);

  const tensor = { name: 'x', datatype: 'UINT8', shape: [1, photo.length], data: [...photo] };
  const infer = async (parameters: object) =>
    (await service.post('/v2/models/sized/infer', { inputs: [tensor], parameters })).json;
  for (const parameters of [{ side: 3, trace: 'a' }, { 'p.side': '3' }])
    t.match(await infer(parameters), { outputs: [{ shape: [1, 3, 3, 3] }] });
  t.match(await infer({ sied: 3 }), { error: /Did you mean "side"/ });

  const stream = await service.stream('sized', '?p.side=14');
  for (const message of [photo, frame(15), frame(99), Buffer.from('no image'), photo]) stream.socket.send(message);
  t.same(
    [sideIn(await stream.next()), sideIn(await stream.next())],
    [14, 15],
    "a stream takes bare files, and its query's parameters",
  );
  t.match([await stream.nextJson(), await stream.nextJson()], [{ code: 'invalid_parameter' }, { code: 'bad_samples' }]);
  t.equal(sideIn(await stream.next()), 14);
  stream.socket.close();
  await t.rejects(service.stream('sized', '?p.side=99'), /422/);
});

t.test('a parameter may be a list, a switch or an input', async (t) => {
  const parameters = { crop: { default: [1, 2] }, mirror: { default: false }, gain: { default: 1 } };
  const cropping = {
    crop: { parameter: 'crop' },
    mirror: { parameter: 'mirror' },
    crop_pos_x: 0,
    output_layout: 'HWC',
  };
  await service.put(
    'noisy',
    chain(
      [
        ['reshape', { layout: 'HWC' }],
        ['crop_mirror_normalize', cropping],
        ['math.mul', {}, { parameter: 'gain' }],
      ],
      { parameters },
    ),
  );
  const image = frameOf([{ ...filled([1, 3, 1]), data: Uint8Array.of(1, 2, 3) }]);
  const run = async (query: string) => tensorsIn(await service.post(`noisy/run?${query}`, image));
  t.same(await run(''), [['float32', [1, 2, 1], [1, 2]]]);
  t.same(await run('p.crop=1,3&p.mirror=True&p.gain=.5'), [['float32', [1, 3, 1], [1.5, 1, 0.5]]]);
  t.match((await service.post('noisy/run?p.mirror=2', image)).json, {
    status: 422,
    detail: /"mirror" must be true or false/,
  });
});

t.test('a bad parameter is refused by its name', async (t) => {
  for (const query of [
    'p.side=65',
    'p.side=1',
    'p.side=',
    'p.side=abc',
    'p.side=4,4',
    'p.side=true',
    'p.side=4&p.side=5',
  ]) {
    const detail = /Parameter "side" must be a number from 2 up to 64/;
    t.match(
      (await service.post(`sized/run?${query}`, photo)).json,
      { status: 422, code: 'invalid_parameter', detail },
      query,
    );
  }
  for (const path of ['sized/run?side=4', 'sized/inputs/x?side=4', 'sized/preview?side=4', 'noisy/run?gain=2'])
    t.match((await service.post(path, photo)).json, { status: 422, detail: /as p\.(side|gain)\./ }, path);
  t.match((await service.post('sized/run?p.sde=4', photo)).json, { status: 422, suggestion: 'side' });
  t.match((await service.post('echo/run?p.side=4', photo)).json, { status: 422, detail: /no parameter "side"/ });
  t.match((await service.post('sized/run', frameOf([file(photo)], { parameters: 'side=4' }))).json, {
    status: 422,
    detail: /JSON object/,
  });

  const resize = (args: object, parameters: object) => chain([['resize', args]], { parameters });
  const taken = { resize_x: { parameter: 'side' } };
  for (const [spec, pointer, detail] of [
    [resize(taken, {}), '/nodes/1/args/resize_x/parameter', /does not declare "side"/],
    [resize(taken, { side: 4 }), '/parameters/side', /an object with a default/],
    [resize(taken, { side: { default: 4, min: 1 } }), '/parameters/side/min', /Did you mean "minimum"/],
    [resize(taken, { side: { ...side, default: 1 } }), '/parameters/side/default', /from 2 up to 64/],
    [resize(taken, { side: { default: [1, 2] } }), '/nodes/1/args/resize_x', /its default is \[1,2\]/],
    [resize({ antialias: { parameter: 'side' } }, { side }), '/nodes/1/args/antialias', /cannot change by call/],
    [resize(taken, { side, 'a b': side }), '/parameters/a b', /name is a letter/],
  ] as const) {
    t.match((await service.request('PUT', 'sized', spec)).json, { code: 'invalid_spec', pointer, detail });
  }
});

t.test('a dry run gives the status of the PUT', async (t) => {
  const reading = (file_root: string) => ({
    batch_size: 1,
    nodes: [{ id: 'r', op: 'readers.file', args: { file_root } }],
    outputs: [{ name: 'out', from: 'r' }],
  });
  const statusesOf = async (name: string, spec: object) => [
    (await service.request('PUT', `${name}?dry_run=true`, spec)).status,
    (await service.request('PUT', name, spec)).status,
  ];
  t.same(await statusesOf('dry', reading('/nowhere')), [422, 422]);
  t.equal((await service.request('PUT', 'dry?dry_run=true&list_files=false', reading('/nowhere'))).status, 201);
  for (const [name, status] of [
    ['last', 201],
    ['beyond', 429],
    ['last', 200],
  ] as const) {
    t.same(await statusesOf(name, chain()), [status, status], name);
  }
});
