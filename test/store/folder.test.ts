import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readdir, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { endsWithin } from '../../src/base/promises.js';
import { chain } from '../support/inputs.js';
import { range, readerSpec } from '../support/readers.js';
import { Service, until } from '../support/service.js';
import { adding, amountIn, storedText } from './rig.js';

const BASE = '/v1/pipelines';

t.test('ETags settle changes, and outlive a restart', async (t) => {
  const flags = { 'state-dir': t.testdir() };
  const service = await Service.start(t, flags);
  const etag = (await service.post(BASE, adding(1, { name: 'p' }))).headers.get('etag') ?? '';
  t.match(etag, /^"\w{32}"$/);
  t.equal((await service.get('p')).headers.get('etag'), etag);
  const put = (name: string, amount: number, headers: Record<string, string>) =>
    service.request('PUT', name, adding(amount), headers);

  const racing = await Promise.all([2, 3, 4].map((amount) => put('p', amount, { 'if-match': etag })));
  t.same(racing.map(({ json }) => json.code ?? 'won').sort(), ['precondition_failed', 'precondition_failed', 'won']);
  const winner = racing.find(({ status }) => status === 200);
  const next = winner?.headers.get('etag') ?? '';
  t.equal((await service.request('DELETE', 'p', undefined, { 'if-match': etag })).status, 412);
  t.equal((await put('p', 5, { 'if-none-match': '*' })).status, 412);
  t.equal((await put('q', 5, { 'if-match': '*' })).status, 412);
  t.equal((await put('q', 5, { 'if-none-match': '*' })).status, 201);
  t.equal((await put('q', 6, { 'if-match': '*' })).status, 200);
  await service.stop();

  const second = await Service.start(t, flags);
  const found = await second.get('p');
  t.same([found.headers.get('etag'), amountIn(found.json)], [next, amountIn(winner?.json ?? {})]);
  t.equal((await second.request('DELETE', 'p', undefined, { 'if-match': `${etag}, W/${next}` })).status, 204);
});

t.test('a damaged spec is set aside and reported, and the others load', async (t) => {
  const staying = {
    'future.json': storedText(adding(1), 2),
    'new-op.json': storedText(chain([['not_yet']])),
    'on-gpu.json': storedText(adding(1, { device: 'gpu' })),
    'good.json': storedText(adding(1)),
  };
  const damaged = { 'cut.json': '{"form', 'empty.json': '', 'bare.json': JSON.stringify(adding(1)) };
  const state = t.testdir({ pipelines: { ...staying, ...damaged }, 'outside.json': storedText(adding(1)) });
  const folder = join(state, 'pipelines');
  const setAside = async () => {
    const files = (await readdir(folder)).filter((file) => file.includes('.damaged-'));
    return (await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')))).sort();
  };
  const flags = { 'state-dir': state, 'log-level': 'silent' };
  const first = await Service.start(t, flags);
  const { pipelines, unloaded } = (await first.get(BASE)).json;
  t.match(pipelines, { length: 1, 0: { name: 'good' } });
  t.match(unloaded, [
    { name: 'bare', reason: /must be \{"format": 1.*bare\.json\.damaged-/ },
    { name: 'cut', reason: /damaged/ },
    { name: 'empty', reason: /damaged/ },
    { name: 'future', reason: /has format 2/ },
    { name: 'new-op', reason: /not_yet/ },
    { name: 'on-gpu', reason: /asks for `gpu`/ },
  ]);
  t.same(await setAside(), Object.values(damaged).sort());
  for (const [file, text] of Object.entries(staying)) t.equal(await readFile(join(folder, file), 'utf8'), text);
  t.match(await first.post('future/run'), { status: 404, json: { detail: /could not load.*format 2/ } });
  t.match((await first.get('/metrics')).bytes.toString(), /^headrace_unloaded_pipelines 6$/m);
  t.equal((await first.post(BASE, adding(2, { name: 'future' }))).status, 409, 'its name is taken');
  t.equal((await first.request('DELETE', '..%2Foutside')).status, 404);

  await first.put('cut', adding(2));
  t.equal((await first.request('DELETE', 'on-gpu')).status, 204);
  await writeFile(join(folder, 'cut.json'), 'again');
  await first.put('cut', adding(3));
  await writeFile(join(folder, 'good.json'), 'later');
  t.equal((await first.request('DELETE', 'good')).status, 204);
  t.same(await setAside(), [...Object.values(damaged), 'again', 'later'].sort(), 'no damaged file is ever lost');
  await first.stop();

  const { json } = await (await Service.start(t, flags)).get(BASE);
  const names = (json.unloaded as { name: string }[]).map(({ name }) => name);
  t.same(names, ['bare', 'empty', 'future', 'good', 'new-op'], 'a restart reports them still');
});

t.test('the limit on pipelines holds against racing calls, and spares what is stored', async (t) => {
  const state = t.testdir({ pipelines: {} });
  const service = await Service.start(t, { 'state-dir': state, 'max-pipelines': '2' });
  const racing = await Promise.all(['a', 'b', 'c', 'd'].map((name) => service.request('PUT', name, adding(1))));
  t.same(racing.map(({ status }) => status).sort(), [201, 201, 429, 429]);
  const refusal = { code: 'too_many_pipelines', detail: /HEADRACE_MAX_PIPELINES/ };
  t.match((await service.post(BASE, adding(1, { name: 'e' }))).json, refusal);
  const name = String(racing.find(({ status }) => status === 201)?.json.name);
  t.equal((await service.put(name, adding(2))).status, 200, 'a replacement needs no room');
  await service.request('DELETE', name);
  t.equal((await service.put('e', adding(1))).status, 201);
  await service.stop();
  const stricter = await Service.start(t, { 'state-dir': state, 'max-pipelines': '1' });
  t.match((await stricter.get(BASE)).json, { pipelines: { length: 2 } });
});

t.test('a state folder serves one server at a time, and is free after a kill', async (t) => {
  const state = t.testdir();
  const first = fork(fileURLToPath(new URL('registry-child.js', import.meta.url)), [state], { execArgv: [] });
  t.teardown(() => first.kill('SIGKILL'));
  await once(first, 'message');
  const refusal = new RegExp(`is in use by another server \\(process ${first.pid} on .*HEADRACE_STATE_DIR`);
  await t.rejects(Service.start(t, { 'state-dir': state }), refusal);
  first.kill('SIGKILL');
  t.equal((await (await Service.start(t, { 'state-dir': state })).put('p', adding(1))).status, 201);
});

t.test('specs have a bound on their memory, also while they arrive', async (t) => {
  const service = await Service.start(t, { 'host-memory-limit': '256Mi' });
  const large = readerSpec('file', { files: Array<string>(240_000).fill('a') });
  const create = async (name: string) => (await service.post(BASE, { ...large, name })).json.code ?? 'stored';
  const outcomes = await Promise.all(range(10).map((index) => create(`p${index}`)));
  t.equal(outcomes.filter((outcome) => outcome === 'stored').length, 9);
  t.match((await service.post(BASE, { ...large, name: 'q' })).json, { code: 'too_many_pipelines', detail: /64 MiB/ });
  const name = `p${outcomes.indexOf('stored')}`;
  const replaced = await service.request('PUT', `${name}?dry_run=true&list_files=false`, large);
  t.equal(replaced.status, 200, 'a replacement needs no room');
  await service.request('DELETE', name);
  t.equal(await create('q'), 'stored');
});

t.test('DELETE ends the changes that wait for a hung source', async (t) => {
  let hung = 0;
  const source = createServer(() => hung++).listen(0, '127.0.0.1');
  await once(source, 'listening');
  t.teardown(() => source.close().closeAllConnections());
  const service = await Service.start(t, {
    'data-roots': `http://127.0.0.1:${(source.address() as AddressInfo).port}`,
  });
  await service.put('p', adding(1));
  const spec = readerSpec('file', { files: ['a.jpg'] });
  const changes = ['p', 'p', 'p?dry_run=true&list_files=true'].map((path) => service.request('PUT', path, spec));
  await until('the source is asked', () => hung > 0);
  t.equal((await service.request('DELETE', 'p', undefined, { 'if-match': '"other"' })).status, 412);
  t.equal(await endsWithin(10, Promise.race(changes)), false, 'a DELETE that is refused ends nothing');
  t.equal((await service.request('DELETE', 'p')).status, 204);
  for (const { json } of await Promise.all(changes)) t.match(json, { code: 'pipeline_closed', detail: /was deleted/ });
  t.equal((await service.put('p', adding(2))).status, 201);
  await service.drains(t);
});
