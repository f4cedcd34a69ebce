// What the console draws from, and what it works out, without a browser.
import t from 'tap';
import type { Pipeline, Stats } from '#client';
import { type Link, modelOf } from '../../console/graph/model.js';
import { extend, type History, type Rates } from '../../console/performance/history.js';
import type { Snapshot } from '../../src/memory/report.js';
import type { HistoryView, MemoryView } from '../../src/memory/schemas.js';
import { Timeline } from '../../src/memory/timeline.js';
import { sentencesOf, verdictOf } from '../../src/stats/bottleneck.js';
import { countLatency, latencyView, newLatencyCells } from '../../src/stats/latency.js';
import { loadOver } from '../../src/stats/load.js';
import { countOutcome, newOutcomeCells, outcomesView } from '../../src/stats/outcomes.js';
import { chain, filled, frameOf, png } from '../support/inputs.js';
import { range, readAll, readerSpec, serveData } from '../support/readers.js';

const { service, write } = await serveData(t);
const statsOf = async (name: string) => (await service.get(`${name}/stats`)).json as unknown as Stats;
const pipeline = (await service.put('flip', chain([['flip']]))).json as unknown as Pipeline;
const fresh = await statsOf('flip');

t.test('latency counts calls of every kind, each in its bucket', async (t) => {
  const counted = async (name: string) => (await statsOf(name)).latency.reduce((sum, { calls }) => sum + calls, 0);
  const frame = frameOf([filled([2, 2, 3])]);
  await service.post('flip/run', frame);
  const { socket, next } = await service.stream('flip');
  socket.send(frame);
  await next();
  socket.close();
  for (const index of range(9)) write(`files/a/${index}.png`);
  await service.put('data', readerSpec('file', { file_root: 'files' }));
  await readAll(service);
  t.same([await counted('flip'), await counted('data')], [2, 3]);

  const cells = newLatencyCells();
  for (const milliseconds of [1e9, 100_000, 100_000]) countLatency(cells, performance.now() - milliseconds);
  t.same(latencyView(cells), [
    { up_to_seconds: 119, calls: 2 },
    { up_to_seconds: 2680, calls: 1 },
  ]);
});

t.test('the stats count a failure from any step, and keep its message', async (t) => {
  await service.put('failing', chain([['decoders.image']]));
  await service.post('failing/run', frameOf([filled([2])], undefined, 'wrong'));
  await service.post('failing/run', Buffer.from('no image'));
  t.match(await statsOf('failing'), {
    calls: 2,
    failed_calls: 2,
    last_failure: { code: 'bad_samples', is_last_call: true },
    bottleneck: 'failures',
  });
  await service.put('failing', chain([['decoders.image']], { on_error: 'skip' }));
  await service.post('failing/run', Buffer.from('no image'));
  t.match(await statsOf('failing'), { failed_calls: 0, advice: /^Samples are failing.*unsupported_image.* 1 of 1 / });
  const whileQuiet = (stats: Stats) => verdictOf(pipeline, stats, loadOver(stats, [stats])).side;
  t.equal(whileQuiet(await statsOf('failing')), 'failures');
  await service.post('failing/run', png(2, 2, 0));
  t.equal(whileQuiet(await statsOf('failing')), 'none', 'a good batch ends it');

  const cells = newOutcomeCells();
  for (const transport of ['reader', 'http'] as const)
    countOutcome(cells, transport, { code: 'a', detail: '€'.repeat(999) });
  t.match(
    outcomesView(cells),
    { calls: 1, last_failure: { detail: /^€{255}$/ } },
    'a batch and its request are one call',
  );
});

t.test('a call that is over by the next reading still shows in memory', async (t) => {
  await service.put('brief', chain([['flip']]));
  await service.post('brief/run', frameOf([filled([1024, 1024, 1])]));
  const { recent_peaks } = (await service.get('/v1/admin/memory')).json as MemoryView;
  const { owners, pools } = (await service.get('/v1/admin/memory/history')).json as HistoryView;
  const isBrief = ({ pipeline }: { pipeline: string }) => pipeline === 'brief';
  const peak = recent_peaks.find(isBrief)?.bytes ?? 0;
  t.ok(peak >= 2 * 2 ** 20 && peak < 4 * 2 ** 20, `${peak} bytes are the request and the response`);
  t.equal(Math.max(...(owners.find(isBrief)?.bytes ?? [])), peak);
  t.ok(Math.max(...(pools[0]?.live_bytes ?? [])) >= peak);
});

t.test("memory's history keeps each step's peak, in bounded space", async (t) => {
  const timeline = new Timeline();
  const observe = (seconds: number, rssBytes: number, owners: string[] = [], bytes = 1) => {
    const engine = {
      pools: [],
      heap: { usedBytes: 0 },
      highWater: owners.map((name) => ({ pipeline: name, bytes })),
    };
    timeline.observe({ engine, jsHeap: { usedBytes: 0 }, rssBytes } as unknown as Snapshot, seconds);
  };
  for (const [second, bytes] of [5, 9, 4, 3].entries()) observe(second, bytes, range(20).map(String));
  observe(8, 7);
  t.same(timeline.view(600).process.rss_bytes, [9, 4, 7, 7, 7]);
  t.same([timeline.view(600).owners.length, timeline.view(600).other_owners_bytes], [12, [8, 8, 0, 0, 0]]);
  observe(8, 7, ['large'], 100);
  const { owners: named, other_owners_bytes: others } = timeline.view(600);
  t.same([named.length, named.at(-1)?.pipeline, others], [12, 'large', [9, 9, 0, 0, 0]], 'a large one gets a name');
  for (const step of range(400)) observe(10 + 2 * step, step, ['late']);
  const { process, owners } = timeline.view(600);
  t.same(process.rss_bytes, range(400).slice(100));
  t.same(
    owners.map((owner) => owner.pipeline),
    ['late'],
    'owners that are gone make room',
  );
  t.match(timeline.view(7200), { step_seconds: 24, process: { rss_bytes: [9, 18] } });
  t.match((await service.get('/v1/admin/memory/history?seconds=1')).json, {
    pools: [{ kind: 'host', live_bytes: [Number] }],
  });
});

const at = (busy: number, idle: number, fields: Partial<Stats> = {}): Stats => ({
  ...fresh,
  seconds: { ...fresh.seconds, busy, idle },
  ...fields,
});

t.test('rates are of the last seconds, and history is bounded', async (t) => {
  const slow = { up_to_seconds: 8, calls: 1000 };
  const start = extend(undefined, at(100, 0, { calls: 1000, samples: 1000, latency: [slow] }));
  const next = extend(
    start,
    at(100.5, 1.5, { calls: 1010, samples: 1080, latency: [{ up_to_seconds: 1, calls: 10 }, slow] }),
  );
  t.match(next.recent, { samples: 40, calls: 5, busy: 0.25, median: 2 ** (-1 / 8) });
  t.equal(extend(next, at(0, 1)).recent, undefined, 'a restart gives no negative rate');
  const long = range(400).reduce((history: History, second) => extend(history, at(0, second)), start);
  t.same([long.points.length, long.readings.length], [300, 6]);
});

t.test('the bottleneck in words', async (t) => {
  const idle = extend(extend(undefined, at(0, 0)), at(0, 1)).recent as Rates;
  const reading = await statsOf('data');
  const cameras = (sources_away: number) => ({ ...fresh, streams: 4, live: { sources_away } as Stats['live'] });
  const cases: [Stats, Partial<Rates>, RegExp][] = [
    [fresh, {}, /is idle/],
    [fresh, { calls: 9, busy: 0.2 }, /sender.*80%/],
    [fresh, { calls: 9, busy: 1, inEngine: 4, stages: [0, 3, 1] }, /engine.*75% .* flip \(n1\).*more cores/],
    [fresh, { calls: 9, busy: 0.9, inEngine: 1 }, /engine.*10% .*several calls in flight/],
    [{ ...fresh, streams: 1 }, { calls: 9, busy: 0.2 }, /sender.*slow to read its responses/],
    [fresh, { unsent: 8 }, /consumer/],
    [fresh, { calls: 8, failedCalls: 2, busy: 0.2 }, /^The sender.*25% of the calls failed/],
    [cameras(2), { calls: 9, busy: 0.2 }, /^Live sources are unreachable.* 2 of 4 /],
    [cameras(1), { calls: 9, busy: 0.9, dropped: 1 }, /^The engine.* 1 of 4 sources.*were dropped/],
    [cameras(0), { calls: 9, busy: 0.1, skippedFrames: 1 }, /^The media.*Frames were skipped/],
    [reading, { retries: 1, consumerWaited: 1 }, /^Storage is failing/],
    [reading, { calls: 9, busy: 0.1, loading: 0.9, computing: 0.1 }, /^Reading/],
    [reading, { calls: 9, producerBlocked: 1 }, /consumer.*keeps up/],
    [reading, { calls: 9, consumerWaited: 1, reading: 2, computing: 1 }, /^Reading/],
    [reading, { calls: 9, consumerWaited: 1, reading: 1, computing: 2 }, /^The engine/],
  ];
  for (const [stats, rates, words] of cases) {
    t.match(sentencesOf(verdictOf(pipeline, stats, { ...idle, ...rates })).join(' '), words);
  }
  t.equal(reading.advice, sentencesOf(verdictOf(pipeline, reading)).join(' '), 'the server says the same');

  const stages: Stats['stages'] = [
    { op: 'decoders.image', nodes: ['pixels'], device: 'cpu', seconds: 3 },
    { op: 'upload', nodes: [], device: 'gpu', seconds: 1 },
  ];
  const onGpu = (stages: Stats['stages'], num_threads?: number) =>
    verdictOf({ plan: { device: 'gpu' }, num_threads }, at(4, 0, { calls: 1, stages })).sentences.join(' ');
  t.match(onGpu(stages), /75% .* decoders.image \(pixels\).*reduce_to.*more cores, since/);
  t.notMatch(onGpu(stages.map((stage) => ({ ...stage, op: 'decoders.image_random_crop' }))), 'reduce_to');
  t.match(onGpu(stages.map((stage) => ({ ...stage, op: 'decoders.video' }))), /Decode fewer frames/);
  t.match(onGpu(stages, 2), /num_threads, which is 2/);
  t.match(onGpu(stages.slice(1)), /100% .* upload\. Send encoded/);
});

/** Each step is written as its nodes, its device and its operator. */
const planOf = (steps: string[], outputs: string[]) => ({
  steps: steps.map((line) => line.split(' ')).map(([ids = '', device, op]) => ({ nodes: ids.split(','), device, op })),
  outputs: outputs.map((name) => ({ name })),
});
const transfersIn = (links: Link[]) =>
  links.flatMap(({ from, to, transfer }) => (transfer ? `${from} ${transfer} ${to}` : []));

t.test("a GPU's plan becomes placement, fused groups and transfers", async (t) => {
  const { nodes, outputs } = chain([
    ['decoders.image'],
    ['rotate'],
    ['flip', { horizontal: { from: 'coin' } }],
    ['cast'],
  ]);
  const steps = [
    'coin cpu random.coin_flip',
    'x cpu external_source',
    'n1 gpu decoders.image',
    'n2 gpu download',
    'n2 cpu rotate',
    'n3 gpu upload',
    'n3,n4 gpu flip+cast',
    'n4 gpu download',
  ];
  const { boxes, links } = modelOf({
    nodes: [...nodes, { id: 'coin', op: 'random.coin_flip' }, { id: 'spare', op: 'copy', inputs: ['x'] }],
    outputs,
    plan: planOf(steps, ['out']),
  } as Pipeline);
  t.same(
    boxes.map(({ key, device, fused }) => [key, device, fused].join(' ').trim()),
    ['x cpu', 'n1 gpu', 'n2 cpu', 'n3 gpu 6', 'n4 gpu 6', 'coin cpu', 'spare', '/out'],
  );
  t.same(transfersIn(links), ['n1 download n2', 'n2 upload n3', 'n4 download /out']);
});

t.test("on a GPU, the counts of a concatenated output and an argument's download mark no other link", async (t) => {
  const { nodes } = chain([['decoders.image'], ['flip', { horizontal: { from: 'mean' } }]]);
  const steps = [
    'x cpu external_source',
    'n1 gpu decoders.image',
    'mean gpu reductions.mean',
    'n2 gpu download',
    'n2 gpu flip',
    'n2 gpu download',
    'n2 cpu output',
  ];
  const { boxes, links } = modelOf({
    nodes: [...nodes, { id: 'mean', op: 'reductions.mean', inputs: ['n1'] }],
    outputs: [{ name: 'out', from: 'n2', concat: true }],
    plan: planOf(steps, ['out', 'out.counts']),
  } as Pipeline);
  t.match(boxes.at(-1), { key: '/out', steps: [5] });
  t.same(transfersIn(links), ['mean download n2', 'n2 download /out']);
});
