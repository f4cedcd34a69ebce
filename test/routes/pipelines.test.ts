import { cp, readdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import t from 'tap';
import { chain, filled, frameOf, png, samplesIn, valuesOf } from '../support/inputs.js';
import { Service } from '../support/service.js';

const BASE = '/v1/pipelines';

t.test('create, build, replace and destroy', async (t) => {
  const service = await Service.start(t);
  const spec = chain([['math.div', {}, 2]], { name: 'p' });
  const racing = await Promise.all([1, 2, 3].map(() => service.post(BASE, spec)));
  t.same(racing.map(({ status }) => status).sort(), [201, 409, 409]);
  const { json: view } = await service.get('p');
  t.match(view, { state: 'created', seed: Number, inputs: [{ name: 'x' }], plan: { device: 'cpu' } });
  t.match(await service.post('p/build'), { status: 200, json: { state: 'ready' } });
  t.match(await service.put('p', view), { status: 200, json: { ...view, state: 'ready' } }, 'PUT takes what GET gave');
  t.equal((await service.put('p', spec)).json.seed, view.seed, 'the seed stays fixed');

  t.equal((await service.request('PUT', 'p', chain([['resise']]))).status, 422);
  t.same(samplesIn((await service.post('p/run', frameOf([filled([1], 3)]))).bytes).map(valuesOf), [[1.5]]);
  t.match((await service.get('p/stats')).json, { calls: 1, samples: 1, stages: [{ seconds: Number }] });
  t.match((await service.get(BASE)).json, { pipelines: [{ name: 'classify', state: 'ready' }, { name: 'p' }] });

  t.equal((await service.request('DELETE', 'p')).status, 204);
  t.match(await service.request('DELETE', 'p'), { status: 404, json: { code: 'pipeline_not_found' } });
});

t.test("the engine's refusals point into the spec as it was ordered", async (t) => {
  const service = await Service.start(t);
  const spec = chain([['transpose', { perm: [0, 0] }]]);
  const { json } = await service.request('PUT', 'p', { ...spec, nodes: spec.nodes.toReversed() });
  t.match(json, { status: 422, pointer: '/nodes/0/args/perm', node: 'n1', argument: 'perm' });
  t.match((await service.request('PUT', 'p', chain([], { device: 'gpu' }))).json, {
    code: 'no_gpu',
    pointer: '/device',
  });
});

t.test('every error is problem+json', async (t) => {
  const service = await Service.start(t, { 'max-spec-bytes': '1Ki' });
  const cases = [
    [service.get('/nowhere'), 404, 'not_found'],
    [service.get('%zz'), 400, 'bad_request'],
    [service.get('clasify'), 404, 'pipeline_not_found'],
    [service.get('classify/stream'), 426, 'upgrade_required'],
    [service.post(BASE, '{"name":'), 400, 'malformed_json'],
    [service.post(BASE), 400, 'malformed_json'],
    [service.post(BASE, 'null'), 422, 'invalid_spec'],
    [service.post(BASE, ' '.repeat(2000)), 413, 'too_large'],
    [service.request('PUT', '..%2Fescape', chain()), 422, 'invalid_spec'],
    [service.post('classify/run?sample=-1'), 422, 'invalid_parameter'],
    [service.post('classify/run', '', { cookie: 'a'.repeat(20_000) }), 431, 'headers_too_large'],
  ] as const;
  for (const [pending, status, code] of cases) {
    const answer = await pending;
    t.match(answer, { status, json: { status, code, detail: String } }, code);
    t.equal(answer.headers.get('content-type'), 'application/problem+json');
  }
  t.match((await service.get('classify/run?id=1')).json, { code: 'not_found', detail: /path takes POST\.$/ });
});

t.test('pipelines outlive a restart, and a deleted example stays deleted', async (t) => {
  const flags = { 'state-dir': t.testdir() };
  const first = await Service.start(t, flags);
  const tensor = samplesIn((await first.post('classify/run', png(300, 260, 128))).bytes);
  t.match(tensor, [{ dtype: 'float16', shape: [3, 224, 224] }]);
  const { json: stored } = await first.put('kept', chain());
  await first.request('DELETE', 'classify');
  await first.stop();
  t.same(await readdir(join(flags['state-dir'], 'pipelines')), ['kept.json']);
  const second = await Service.start(t, flags);
  t.same((await second.get(BASE)).json, { pipelines: [{ ...stored, state: 'created' }] });
});

t.test('format 1 loads, whatever lies beside it', async (t) => {
  const state = t.testdir({
    pipelines: { 'cut.json': '{"form', 'future.json': JSON.stringify({ format: 2, spec: chain() }), 'dir.json': {} },
  });
  await cp(new URL('../fixtures/state-format-1', import.meta.url), state, { recursive: true });
  const service = await Service.start(t, { 'state-dir': state, 'log-level': 'silent' });
  t.match((await service.get(BASE)).json, { pipelines: { length: 1, 0: { name: 'halve', seed: 42 } } });

  await rm(join(state, 'pipelines'), { recursive: true });
  await writeFile(join(state, 'pipelines'), '');
  t.match((await service.request('PUT', 'halve', chain())).json, { code: 'store_failed' });
  t.match((await service.get('halve')).json, { nodes: { length: 2 } }, 'what was not stored does not take effect');
});

t.test('metrics follow the pipelines, and release empties the pools', async (t) => {
  const service = await Service.start(t);
  const metrics = async () => (await service.get('/metrics')).bytes.toString();
  await service.put('007', chain([['math.div', {}, 2]]));
  await service.post('007/run', frameOf([filled([1 << 20]), filled([1 << 20])]));
  t.match(await metrics(), /^headrace_samples_total\{pipeline="007"\} 2$/m);
  t.match(await metrics(), /_count\{method="POST",route="\/v1\/pipelines\/:name\/run",status="200"\} 1$/m);
  await service.request('DELETE', '007');
  t.notMatch(await metrics(), '"007"');
  t.match((await service.post('/v1/admin/memory/release')).json, { released_bytes: Number });
  t.match((await service.get('/v1/admin/memory')).json, { pools: [{ kind: 'host', live_bytes: 0, cached_bytes: 0 }] });
  t.same((await service.get('/v1/admin/leaks')).json.orphans, []);
});
