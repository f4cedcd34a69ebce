import { cp, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import t from 'tap';
import { packageRoot } from '../../src/base/files.js';
import { decodeFrame } from '../../src/frames/frame.js';
import { differencesBetween } from '../../src/spec/differences.js';
import { revisionOf } from '../../src/store/spec-store.js';
import { headrace } from '../cli/rig.js';
import { filled, frameOf, samplesIn, valuesOf } from '../support/inputs.js';
import { Service, until } from '../support/service.js';
import { connect, SERVICE } from '../triton/grpc-client.js';
import { adding, storedText } from './rig.js';

const ZERO = frameOf([filled([1], 0)]);
const outcomeOf = (frame: Buffer) => [samplesIn(frame)[0]?.data[0], decodeFrame(frame).metadata.revision];
const put = async (service: Service, path: string, spec: object) =>
  String((await service.put(path, spec)).json.revision);

async function historyOf(service: Service, name: string) {
  const entries = (await service.get(`${name}/revisions`)).json.revisions as { revision: string; current: boolean }[];
  return entries.map(({ revision, current }) => (current ? `${revision}*` : revision));
}

t.test('a canary, a roll-out and a rollback', async (t) => {
  const flags = { 'state-dir': t.testdir(), 'grpc-port': '0', 'socket-threads': '1' };
  const service = await Service.start(t, flags);
  const run = async (path: string) => outcomeOf((await service.post(path, ZERO)).bytes);
  const one = await put(service, 'p?promote=false', adding(1));
  const two = await put(service, 'p?promote=false', adding(2));
  t.same(await run('p/run'), [1, one], 'the first spec of a name is current');
  for (const path of [`p/run?revision=${two}`, `p@${two}/run`]) t.same(await run(path), [2, two], path);
  for (const revision of ['0000', '0'.repeat(32), '..%2Fp', '']) {
    t.match((await service.post(`p/run?revision=${revision}`, ZERO)).json, { code: 'revision_not_found' }, revision);
  }
  t.equal((await service.request('DELETE', `p@${two}`)).status, 404, 'a revision is no name to delete');

  const streams = [await service.stream('p'), await service.stream('p', `?revision=${one}`)];
  t.equal((await service.post(`p/revisions/${two}/promote`, undefined, { 'if-match': `"${two}"` })).status, 412);
  t.match(await service.post(`p/revisions/${two}/promote`), { status: 200, json: { revision: two } });
  for (const { socket } of streams) socket.send(ZERO);
  const streamed = await Promise.all(streams.map(async ({ next }) => outcomeOf(await next())));
  t.same(streamed, [
    [2, two],
    [1, one],
  ]);

  const request = { inputs: [{ name: 'x', datatype: 'UINT8', shape: [1, 1], data: [0] }] };
  for (const [path, amount, revision] of [
    ['p', 2, two],
    ['p/versions/1', 2, two],
    [`p/versions/${one}`, 1, one],
  ]) {
    const { json } = await service.post(`/v2/models/${path}/infer`, request);
    t.match(json, { model_version: revision, outputs: [{ data: [amount] }] }, `${path}`);
  }
  const { call } = connect(t, service.grpcPort);
  const metadata = await call(`${SERVICE}/ModelMetadata`, 'Named', 'ModelMetadata', { name: 'p', version: one });
  t.match(metadata, { versions: ['1', two, one] });

  const cli = (words: string) => headrace(words, { env: { HEADRACE_URL: `http://127.0.0.1:${service.port}` } });
  t.match(
    JSON.stringify(await cli(`diff p ${one.slice(0, 8)}`)),
    /- nodes\.\w+\.inputs: .*,2\].*\+ nodes\.\w+\.inputs: .*,1\]/,
  );
  await cli(`promote p ${one.slice(0, 8)}`);
  t.same(await run('p/run'), [1, one]);
  await service.stop();

  const again = await Service.start(t, flags);
  t.same(await historyOf(again, 'p'), [two, `${one}*`]);
  await again.post(`p@${two}/run`, ZERO);
  await again.request('DELETE', 'p');
  t.equal((await again.post(`p@${two}/run`, ZERO)).status, 404);
  t.same(await readdir(join(flags['state-dir'], 'revisions')), ['classify']);
  await again.drains(t);
});

t.test('ten are kept, beside the current one and the one that it replaced', async (t) => {
  const service = await Service.start(t);
  const first = await put(service, 'p', adding(0));
  const later: string[] = [];
  for (let amount = 1; amount <= 11; amount++) later.unshift(await put(service, 'p?promote=false', adding(amount)));
  t.same(await historyOf(service, 'p'), [...later.slice(0, 10), `${first}*`]);
  await service.post(`p/revisions/${later[0]}/promote`);
  t.equal((await service.post(`p/revisions/${first}/promote`)).status, 200);
  t.equal((await service.post(`p/revisions/${later[10]}/promote`)).status, 404);
});

t.test('canaries never push out the rollback, and what is stored again is new', async (t) => {
  const service = await Service.start(t);
  const [good, bad] = [await put(service, 'p', adding(100)), await put(service, 'p', adding(101))];
  const canaries: string[] = [];
  for (let amount = 1; amount <= 10; amount++) canaries.unshift(await put(service, 'p?promote=false', adding(amount)));
  await put(service, 'p', adding(101));
  t.same(await historyOf(service, 'p'), [...canaries, `${bad}*`, good]);
  await service.post(`p/revisions/${good}/promote`);
  const again = await put(service, 'p?promote=false', adding(1));
  const last = await put(service, 'p?promote=false', adding(11));
  t.same(await historyOf(service, 'p'), [last, again, ...canaries.slice(0, 8), bad, `${good}*`]);
});

t.test('a diff shows features that changed places', async (t) => {
  const reading = (features: object) => ({ nodes: [{ id: 'r', args: { features } }] }) as never;
  t.match(differencesBetween(reading({ a: 1, b: 2 }), reading({ b: 2, a: 1 })), [{ path: 'nodes.r.args.features' }]);
});

t.test('a damaged spec can be rolled back', async (t) => {
  const state = t.testdir();
  const service = await Service.start(t, { 'state-dir': state });
  const [one, two] = [await put(service, 'p', adding(1)), await put(service, 'p', adding(2))];
  await service.stop();
  await writeFile(join(state, 'pipelines/p.json'), '{"format": 1, "sp');
  const again = await Service.start(t, { 'state-dir': state });
  t.same(await historyOf(again, 'p'), [two, one]);
  await again.post(`p/revisions/${two}/promote`);
  t.same(outcomeOf((await again.post('p/run', ZERO)).bytes), [2, two]);
});

t.test('pinned revisions are in the metrics, and idle ones make way', async (t) => {
  const service = await Service.start(t, { 'max-pipelines': '2' });
  const revisions: string[] = [];
  for (const amount of [1, 2, 3]) revisions.push(await put(service, 'p', adding(amount)));
  const [one, two, three] = revisions;
  await service.post(`p@${one}/inputs/x`, ZERO);
  await service.post(`p@${two}/run`, ZERO);
  const metrics = (await service.get('/metrics')).bytes.toString();
  t.match(metrics, `headrace_samples_total{pipeline="p",revision="${two}"} 1\n`);
  t.match(metrics, 'headrace_samples_total{pipeline="p"} 0\n');
  t.match(metrics, '\nheadrace_pipelines 2\n');
  await until('there is room', async () => (await service.post(`p@${three}/run`, ZERO)).status === 200);
  t.same(outcomeOf((await service.post(`p@${one}/run`)).bytes), [1, one], 'a fed batch keeps its revision loaded');
});

t.test('a spec from before revisions is the first, and comes back byte for byte', async (t) => {
  const state = t.testdir();
  await cp(join(packageRoot, 'test/fixtures/state-format-1'), state, { recursive: true });
  const file = join(state, 'pipelines/halve.json');
  const bytes = await readFile(file);
  const service = await Service.start(t, { 'state-dir': state });
  const first = String((await service.get('halve')).json.revision);
  t.same(await historyOf(service, 'halve'), [`${first}*`]);
  const second = await put(service, 'halve', adding(1));
  await service.post(`halve/revisions/${first}/promote`);
  t.same([await historyOf(service, 'halve'), await readFile(file)], [[second, `${first}*`], bytes]);
});

t.test('a history and an uploaded list of format 1 open, and a newer revision is refused', async (t) => {
  const state = t.testdir({ data: { 'a.txt': 'a', 'b.txt': 'b' } });
  await cp(join(packageRoot, 'test/fixtures/state-with-history-1'), state, { recursive: true });
  const [old, current] = ['ac817f016cb3b18b1ae14a6e3f66a128', 'e9840f9dd9e6a13d71636e1184599279'];
  const bytes = Buffer.from(storedText(adding(1), 2));
  const newer = revisionOf({ bytes });
  await writeFile(join(state, `revisions/listed/1-${newer}.json`), bytes);
  const service = await Service.start(t, { 'state-dir': state, 'data-roots': join(state, 'data') });
  t.same(await historyOf(service, 'listed'), [`${current}*`, old, newer]);
  const labelsOf = async (name: string) => samplesIn((await service.post(`${name}/run`)).bytes).flatMap(valuesOf);
  t.same([await labelsOf('listed'), await labelsOf(`listed@${old}`)], [[7, 3], [7]]);
  t.match((await service.post(`listed/revisions/${newer}/promote`)).json, { detail: /format 2.*Upgrade/ });
});

t.test('a name does not inherit the revisions that a crash during its delete left', async (t) => {
  const state = t.testdir();
  await cp(join(packageRoot, 'test/fixtures/state-with-history-1'), state, { recursive: true });
  await rm(join(state, 'pipelines/listed.json'));
  const service = await Service.start(t, { 'state-dir': state });
  const own = await put(service, 'listed', adding(1));
  t.same(await historyOf(service, 'listed'), [`${own}*`]);
});

t.test('labels filter the list, and a lifetime ends only without use', async (t) => {
  const service = await Service.start(t);
  const names = async (query: string) =>
    ((await service.get(`/v1/pipelines?${query}`)).json.pipelines as { name: string }[]).map(({ name }) => name);
  const revision = await put(service, 'held', adding(1, { labels: { team: 'a=b', tier: '' }, ttl_seconds: 2 }));
  const stream = await service.stream('held', `?revision=${revision}`);
  await service.put('idle', adding(1, { labels: { team: 'c' }, description: 'Adds', ttl_seconds: 2 }));
  const queries = ['label=team', 'label=team=a=b', 'label=team=c&label=tier', 'label=constructor'];
  t.same(await Promise.all(queries.map(names)), [['held', 'idle'], ['held'], [], []]);
  const env = { HEADRACE_URL: `http://127.0.0.1:${service.port}` };
  t.match(JSON.stringify(await headrace('list --label team=c --label tier', { env })), 'No pipeline has the label');
  await until('the idle one is deleted', async () => (await service.get('idle')).status === 404);
  await sleep(100);
  t.same(await names(''), ['classify', 'held']);
  stream.socket.close();
});
