// Whole jobs, drawn at random: each sample comes once, or is reported by its key, or a stream ends with an error.
import assert from 'node:assert/strict';
import { on, once } from 'node:events';
import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import t from 'tap';
import { WebSocket } from 'ws';
import { decodeFrame } from '../../src/frames/frame.js';
import type { MemoryView } from '../../src/memory/schemas.js';
import { clip, withoutClips } from '../support/clips.js';
import { serveFaultyMount } from '../support/mount-faults.js';
import { runPyArrow, withoutPyArrow } from '../support/pyarrow.js';
import {
  keysOf,
  parseBatch,
  type Query,
  range,
  type ReadBatch,
  searchOf,
  shardOf,
  textsOf,
} from '../support/readers.js';
import { until } from '../support/service.js';
import { tfrecordOf } from '../support/tfrecord.js';

const server = await serveFaultyMount(t, { HEADRACE_STORAGE_TRIES: '2' });
const { write, root } = server;

/** The samples in each file. Over 256 files, shards begin before the files are counted. */
const LAYOUTS = {
  few: [2, 30, 1, 0, 7],
  many: range(258).map((file) => (file % 61 === 7 ? 19 : file % 9 === 0 ? 1 : 0)),
};
type Layout = keyof typeof LAYOUTS;

interface Dataset {
  op: string;
  args: object;
  /** Each file's path, and the keys of its samples. */
  files: [string, string[]][];
  /** Adds a file that sorts first, and gives the function that takes it away. */
  add(): () => void;
}

const textsIn = (count: number, file: number) => range(count).map((row) => `${file}-${row}`);
const added = (name: string, content: Uint8Array | string) => () => {
  const path = write(name, content);
  return () => rmSync(path);
};

function shards(op: string, layout: Layout, encode: (texts: string[]) => Uint8Array, keyOf: (text: string) => string) {
  const files = LAYOUTS[layout].map((count, file): [string, string[]] => {
    const [name, texts] = [`${layout}/${file}.${op}`, textsIn(count, file)];
    write(name, encode(texts));
    return [name, texts.map((text) => `${name}#${keyOf(text)}`)];
  });
  return { op, files, add: added(`${layout}/!0.${op}`, encode(['new-0', 'new-1'])) };
}

const rowOf = (text: string) => text.split('-')[1] ?? '';
const WRITE_PARQUET = `
import sys, pyarrow as pa, pyarrow.parquet as pq
for count in map(int, sys.argv[2:]):
    pq.write_table(pa.table({"txt": pa.array(["row"] * count, pa.string())}), f"{sys.argv[1]}/{count}.rows", row_group_size=4)`;
if (!withoutPyArrow) await runPyArrow('-c', WRITE_PARQUET, root, ...['0', '1', '2', '7', '19', '30']);

const DATASETS: Record<string, (layout: Layout) => Dataset> = {
  file(layout) {
    const names = LAYOUTS[layout].flatMap(textsIn).map((text, index) => `${index % 3}/${text}.jpg`);
    for (const name of names) write(`${layout}/files/${name}`, name);
    const files = names.map((name): [string, string[]] => [`${layout}/files/${name}`, [name]]);
    return {
      op: 'file',
      args: { file_root: `${layout}/files` },
      files,
      add: added(`${layout}/files/0/!.jpg`, '0/!.jpg'),
    };
  },
  webdataset: (layout) => ({
    ...shards('webdataset', layout, shardOf, String),
    args: { paths: `${layout}/*.webdataset`, ext: 'txt' },
  }),
  mix: (layout) => ({
    ...shards('webdataset', layout, shardOf, String),
    args: { paths: ['[0-1]', '[2-9]'].map((end) => `${layout}/*${end}.webdataset`), weights: [1, 3], ext: 'txt' },
  }),
  tfrecord: (layout) => ({
    ...shards('tfrecord', layout, (texts) => tfrecordOf(texts.map((text) => ({ txt: [Buffer.from(text)] }))), rowOf),
    args: { path: `${layout}/*.tfrecord`, features: { txt: { dtype: 'string' } } },
  }),
  parquet: (layout) => ({
    ...shards('parquet', layout, ({ length }) => readFileSync(join(root, `${length}.rows`)), rowOf),
    args: { paths: `${layout}/*.parquet`, columns: 'txt' },
  }),
  video(layout) {
    const counts = LAYOUTS.few.map((count, file) => (layout === 'few' ? count : (count * (file + 2)) % 11));
    const files = counts.map((count, file): [string, string[]] => {
      write(`${layout}/${file}.mp4`, clip('h264.mp4'));
      return [`${layout}/${file}.mp4`, range(count).map((frame) => `${layout}/${file}.mp4#${frame + 1}`)];
    });
    const lines = counts.map((count, file) => `${layout}/${file}.mp4 0 1 ${count + 1}\n`).join('');
    const list = write(`${layout}.txt`, lines);
    const add = () => {
      appendFileSync(list, `${layout}/0.mp4 0 40 42\n`);
      return () => writeFileSync(list, lines);
    };
    const args = { file_list: `${layout}.txt`, file_list_frame_num: true, sequence_length: 1, size: [8, 8] };
    return { op: 'video_resize', args, files, add };
  },
};

const ranksOfStage = fc.record({
  shards: fc.integer({ min: 1, max: 5 }),
  batchSize: fc.integer({ min: 1, max: 9 }),
  lastBatch: fc.constantFrom('partial', 'even', 'even', 'fill', 'drop'),
  /** How far they come, unless they are the job's last. */
  batches: fc.nat(5),
  /** After so many batches, a rank goes on in a new stream: by its checkpoint, or by the number of batches. */
  reconnect: fc.record({ after: fc.integer({ min: 1, max: 6 }), byCheckpoint: fc.boolean() }),
});

const jobs = fc.record({
  layout: fc.constantFrom<Layout>('few', 'many'),
  stages: fc.array(ranksOfStage, { minLength: 1, maxLength: 3 }),
  epoch: fc.nat(3),
  order: fc.record({
    random_shuffle: fc.boolean(),
    stick_to_shard: fc.boolean(),
    initial_fill: fc.constantFrom(1, 5, 40),
  }),
  seed: fc.nat(1000),
  seedPerRank: fc.constantFrom('none', 'pipeline', 'reader'),
  onError: fc.constantFrom('skip', 'fail'),
  addsFile: fc.boolean(),
  fault: fc.record({
    kind: fc.constantFrom('none', 'none', 'cut before', 'removed meanwhile', 'cut meanwhile'),
    file: fc.nat(),
  }),
  /** The mount fails from one of its calls on, until a stream has ended for that. */
  outage: fc.option(fc.record({ errno: fc.constantFrom('EIO', 'ESTALE', 'EMFILE', 'ENOENT'), after: fc.nat(30) }), {
    freq: 2,
  }),
});
type Job = typeof jobs extends fc.Arbitrary<infer T> ? T : never;

/** A stream's batches, one for each credit. It throws the error that ends the stream. */
async function* batchesOf(name: string, query: Query): AsyncGenerator<ReadBatch & { counts?: string }, undefined> {
  const socket = new WebSocket(`ws://127.0.0.1:${server.port}/v1/pipelines/${name}/stream?${searchOf(query)}`);
  const messages = on(socket, 'message') as AsyncIterableIterator<[Buffer, boolean]>;
  const closed = once(socket, 'close');
  await once(socket, 'open');
  try {
    for (;;) {
      socket.send(JSON.stringify({ type: 'credit', batches: 1 }));
      const [message, isBinary] = (await messages.next()).value as [Buffer, boolean];
      const text = isBinary ? undefined : (JSON.parse(message.toString()) as Partial<ReadBatch> & { type: string });
      if (text?.type === 'end') return;
      if (text && !text.checkpoint) throw Object.assign(new Error(text.detail), text);
      yield text
        ? ({ outputs: {}, keys: [], padded: 0, errors: [], ...text } as ReadBatch)
        : { ...parseBatch(message), counts: decodeFrame(message).metadata.counts };
    }
  } finally {
    socket.close();
    await closed;
  }
}

let outagesMet = 0;

async function* throughOutages(name: string, query: Query): ReturnType<typeof batchesOf> {
  try {
    yield* batchesOf(name, query);
  } catch (error) {
    const { code, resume_checkpoint: checkpoint } = error as { code?: string; resume_checkpoint?: string };
    if (code !== 'storage_failed') throw error;
    server.heal();
    outagesMet++;
    yield* throughOutages(name, { ...query, ...(checkpoint && { checkpoint }) });
  }
}

async function* rankOf(name: string, query: Query, { after, byCheckpoint }: Job['stages'][0]['reconnect']) {
  let count = 0;
  for await (const batch of throughOutages(name, query)) {
    yield batch;
    if (++count < after) continue;
    const { checkpoint, listing, counts } = batch;
    query = {
      ...query,
      ...(counts && { counts }),
      ...(byCheckpoint ? { checkpoint } : { first_batch: count, listing }),
    };
    break;
  }
  if (count === after) yield* throughOutages(name, query);
}

/** Gives each stage's batches by rank. `meanwhile` comes once the first rank has begun, and before the others do. */
async function runJob(job: Job, { op, args }: Dataset, meanwhile: () => void): Promise<ReadBatch[][][]> {
  const [stages, earlier]: [ReadBatch[][][], string[]] = [[], []];
  let [listing, counts] = ['', {}];
  for (const [index, stage] of job.stages.entries()) {
    const { shards, batchSize, lastBatch } = stage;
    const isLast = index === job.stages.length - 1;
    const names = range(shards).map((rank) => (job.seedPerRank === 'none' ? 'rank-0' : `rank-${rank}`));
    for (const [rank, name] of [...new Set(names)].entries()) {
      const seed = job.seedPerRank === 'reader' ? job.seed + rank : -1;
      const { status, bytes } = await server.request('PUT', name, {
        batch_size: batchSize,
        seed: job.seed + (job.seedPerRank === 'reader' ? 0 : rank),
        on_error: job.onError,
        nodes: [{ id: 'read', op: `readers.${op}`, args: { ...args, ...job.order, seed } }],
        outputs: [{ name: 'out', from: 'read', ragged: true }],
      });
      assert.ok(status <= 201, bytes.toString());
    }
    const query = {
      num_shards: shards,
      last_batch: lastBatch,
      first_epoch: job.epoch,
      earlier_ranks: earlier.join(),
      listing,
      ...counts,
    };
    // Without a checkpoint, only their counts can show that shard files have changed.
    if (index === 0 && job.fault.kind.endsWith('meanwhile')) await server.request('POST', 'rank-0/index');
    const ranks = names.map((name, rank) => rankOf(name, { ...query, shard_id: rank }, stage.reconnect));
    if (job.outage) server.fail({ ...job.outage, on: job.outage.errno === 'ENOENT' ? ['open'] : undefined });
    const taken = ranks.map((): ReadBatch[] => []);
    try {
      for (let step = 0, goesOn = true; goesOn && (isLast || step < stage.batches); step++) {
        goesOn = false;
        for (const [rank, batches] of ranks.entries()) {
          const { value } = await batches.next();
          if (!value) continue;
          taken[rank]?.push(value);
          if (!listing) meanwhile();
          if (value.counts) counts = { counts: value.counts };
          [listing, goesOn] = [value.listing, true];
        }
      }
    } finally {
      server.heal();
      for (const batches of ranks) await batches.return();
    }
    stages.push(taken);
    const seeds = [...new Set(names)].map((_, rank) => job.seed + rank).join('/');
    earlier.push([shards, stage.batches, batchSize, lastBatch, seeds].join(':'));
  }
  return stages;
}

function judge(job: Job, { op, files }: Dataset, faulty: [string, string[]] | undefined, stages: ReadBatch[][][]) {
  const batches = stages.flat(2);
  const given = batches.flatMap(({ keys, padded }) => keys.slice(0, keys.length - padded));
  const reported = batches.flatMap(({ errors, lost_keys = [] }) => [...errors.map(({ key }) => key), ...lost_keys]);
  assert.deepEqual(given, [...new Set(given)], 'no sample comes twice');
  assert.ok(new Set(batches.map(({ listing }) => listing)).size <= 1, 'all ranks have one listing');
  if (!faulty) assert.deepEqual(reported, []);
  const written = (key: string) => (op === 'file' ? key : key.split('#')[1]);
  if (op === 'webdataset' || (op === 'file' && !faulty))
    assert.deepEqual(textsOf(batches), keysOf(batches).map(written));

  const { shards, batchSize, lastBatch } = job.stages.at(-1) as Job['stages'][0];
  const known = new Set([...given, ...reported]);
  const lost = files.flatMap(([name, keys]) => (known.has(name) ? [] : keys.filter((key) => !known.has(key))));
  if (lastBatch !== 'drop') assert.deepEqual(lost, [], 'every sample comes or is reported');
  else if (!faulty) assert.ok(lost.length < shards * batchSize, `${lost.length} are dropped`);

  const ranks = stages.at(-1) ?? [];
  if (lastBatch !== 'partial') assert.equal(new Set(ranks.map(({ length }) => length)).size, 1, 'ranks keep step');
  const samples = ranks.flat().reduce((sum, { keys, padded }) => sum + keys.length - padded, 0);
  const needsRepeats = faulty || samples < ranks.flat().length || batchSize === 1;
  if (lastBatch === 'even' && !needsRepeats) assert.ok(ranks.flat().every(({ padded }) => padded === 0));
}

const skips: Record<string, string | false> = { parquet: withoutPyArrow, video: withoutClips };

for (const [kind, make] of Object.entries(DATASETS)) {
  t.test(kind, { skip: skips[kind] }, async (t) => {
    const datasets = { few: make('few'), many: make('many') };
    const property = fc.asyncProperty(jobs, async (job) => {
      const dataset = datasets[job.layout];
      const filled = dataset.files.filter(([, keys]) => keys.length > 0);
      const faulty = job.fault.kind === 'none' ? undefined : filled[job.fault.file % filled.length];
      const undo: (() => void)[] = [];
      const spoil = () => {
        const path = join(root, faulty?.[0] ?? '');
        const bytes = readFileSync(path);
        if (job.fault.kind === 'removed meanwhile') rmSync(path);
        else writeFileSync(path, kind === 'file' ? '' : bytes.subarray(0, (bytes.length >> 2) | 1));
        undo.push(() => writeFileSync(path, bytes));
      };
      const meanwhile = () => {
        if (job.addsFile) undo.push(dataset.add());
        if (job.fault.kind.endsWith('meanwhile')) spoil();
      };
      try {
        if (job.fault.kind === 'cut before') spoil();
        judge(job, dataset, faulty, await runJob(job, dataset, meanwhile));
      } catch (error) {
        // Only a file that changes under the job may end it.
        const { code = '' } = error as { code?: string };
        if (!job.fault.kind.endsWith('meanwhile') || !['files_changed', 'checkpoint_mismatch'].includes(code))
          throw error;
      } finally {
        for (const step of undo) step();
        for (const rank of range(5)) await server.request('DELETE', `rank-${rank}`);
      }
    });
    const [seed, numRuns] = [process.env.HEADRACE_FUZZ_SEED ?? 13, process.env.HEADRACE_FUZZ_ROUNDS ?? 4].map(Number);
    await t.resolves(fc.assert(property, { seed, numRuns, endOnFailure: true, includeErrorInReport: true }));
    const owners = async () => ((await server.request('GET', '/v1/admin/memory')).json as MemoryView).owners;
    await t.resolves(until('no pool memory is live', async () => (await owners()).length === 0));
  });
}

t.test('the jobs met outages', async (t) => t.ok(outagesMet > 0));
