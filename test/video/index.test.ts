import { copyFileSync, readdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import t, { type Test } from 'tap';
import { clip, type ClipName, withoutClips as skip } from '../support/clips.js';
import { dataFolder, keysOf, range, readAll } from '../support/readers.js';
import { Service } from '../support/service.js';
import { TINY, videoClient, videoSpec } from './rig.js';

/** Fixtures hold hashes of sizes and times, which must not depend on the encoder or the day. */
const [FILE_BYTES, MODIFIED] = [100_000, 1_700_000_000];
const ARGS = { file_list: 'list.txt', sequence_length: 4, random_shuffle: true, initial_fill: 32, ...TINY };
const CENSUS = { files: 4, samples: 12 + 12 + 10 + 4 };

function dataset(t: Test) {
  const { root, write } = dataFolder(t);
  const stateDir = t.testdir();
  const place = (name: string, source: ClipName, modified = MODIFIED) =>
    utimesSync(write(name, Buffer.concat([clip(source)], FILE_BYTES)), modified, modified);
  place('a.mp4', 'h264.mp4');
  place('b.mp4', 'hevc.mp4');
  place('c.mp4', 'edit-list.mp4');
  write('list.txt', 'a.mp4 0\nb.mp4 1\nc.mp4 2\na.mp4 3 0.4 1.1\n');

  const withServer = async <T>(use: (service: Service) => Promise<T>, args: object = {}) => {
    const service = await Service.start(t, { 'data-roots': root, 'state-dir': stateDir });
    await service.put('data', videoSpec({ ...ARGS, ...args }));
    const result = await use(service);
    await service.request('DELETE', 'data');
    await service.stop();
    return result;
  };
  /** On a fresh server. */
  const index = (args?: object) =>
    withServer(async (service) => {
      const { files, samples } = (await service.post('data/index')).json;
      const { bytes, files_to_index } = await videoClient(service).stats();
      // The list is far smaller than a clip, and storage may be read in larger pieces than are asked for.
      return { files, samples, left: files_to_index, scanned: bytes.storage + bytes.page_cache > 10_000 };
    }, args);
  const indexFile = () => join(stateDir, 'indexes', readdirSync(join(stateDir, 'indexes'))[0] ?? '');
  return { place, withServer, index, indexFile };
}

t.test('counts outlive a restart, until their file changes', { skip }, async (t) => {
  const { place, index } = dataset(t);
  t.same(await index(), { ...CENSUS, left: 0, scanned: true });
  t.match(await index({ sequence_length: 24 }), { samples: 5, left: 0, scanned: false }, 'they serve any length');
  place('b.mp4', 'edit-list.mp4', MODIFIED + 1);
  t.match(await index(), { samples: CENSUS.samples - 2, scanned: true });
});

t.test('a torn or garbage index costs only a count', { skip }, async (t) => {
  const { index, indexFile } = dataset(t);
  await index();
  const good = readFileSync(indexFile());
  for (const bad of [good.subarray(0, -21), Buffer.from(range(1001).map((at) => (at * at) % 251))]) {
    writeFileSync(indexFile(), bad);
    t.match(await index(), { ...CENSUS, scanned: true });
  }
  t.match(await index(), { ...CENSUS, scanned: false }, 'and it is of use again');
});

t.test('the order is the same with and without an index', { skip }, async (t) => {
  const { withServer } = dataset(t);
  const keys = (service: Service) => readAll(service, { num_shards: 2, shard_id: 1 }).then(keysOf);
  const unindexed = await withServer(async (service) => {
    const early = await keys(service);
    await service.post('data/index');
    return early;
  });
  t.ok(unindexed.length > 0);
  t.same(await withServer(keys), unindexed);
});

t.test('an index of format 1 is still read', { skip }, async (t) => {
  const { index, indexFile } = dataset(t);
  await index();
  const current = indexFile();
  const old = current.replace(/2$/, '1');
  rmSync(current);
  copyFileSync('test/fixtures/index-format-1.index-v1', old);
  t.match(await index(), { ...CENSUS, scanned: false });
  rmSync(old);
  t.match(await index(), { ...CENSUS, scanned: false }, 'and is kept in the present format');
});

t.test("an index of format 1 that counted a video's other track mends itself", { skip }, async (t) => {
  const { index, indexFile, withServer } = dataset(t);
  await index();
  const current = indexFile();
  /** As if each file's first track had had that many frames. */
  const miscount = (frames: number) => {
    const bytes = readFileSync('test/fixtures/index-format-1.index-v1');
    for (let at = 12; at < bytes.length; at += 16) bytes.writeUInt32LE(2 * frames, at);
    rmSync(current);
    writeFileSync(current.replace(/2$/, '1'), bytes);
  };
  miscount(1);
  t.match(await index(), { ...CENSUS, scanned: true }, 'a thumbnail is counted again at once');
  miscount(1);
  t.match(await index({ sequence_length: 1 }), { samples: 48 + 48 + 42 + 17 }, 'also where it would be a sample');

  miscount(8);
  const epoch = async (service: Service, last_batch: string) => {
    await service.post('data/index');
    const shards = await Promise.all(
      [0, 1].map((shard) => readAll(service, { num_shards: 2, shard_id: shard, last_batch })),
    );
    return keysOf(shards.flat()).length;
  };
  await withServer((service) => t.rejects(epoch(service, 'even'), { code: 'files_changed' }));
  t.equal(await withServer((service) => epoch(service, 'even')), CENSUS.samples, 'then all files are counted again');

  miscount(8);
  t.equal(
    await withServer((service) => epoch(service, 'partial')),
    CENSUS.samples,
    'a stream that needs no counts is whole',
  );
  t.match(await index(), CENSUS, 'and has the length corrected');
});

t.test('an index of format 2 is read, and a flipped bit in it is noticed', { skip }, async (t) => {
  const { index, indexFile } = dataset(t);
  await index();
  t.match(indexFile(), /\.index-v2$/);
  const fixture = readFileSync('test/fixtures/index-format-2.index-v2');
  writeFileSync(indexFile(), fixture);
  t.match(await index(), { ...CENSUS, scanned: false });
  for (const at of [5, 9, 12]) {
    writeFileSync(
      indexFile(),
      fixture.map((byte, index) => byte ^ (index === at ? 16 : 0)),
    );
    t.match(await index(), { ...CENSUS, scanned: true });
  }
});

t.test('video checkpoints of format 1 go on as they did', { skip }, async (t) => {
  const fixture = readFileSync('test/fixtures/video-checkpoint-format-1.json', 'utf8');
  const cases = JSON.parse(fixture) as { checkpoint: string; keys: string[] }[];
  t.equal(cases.length, 2);
  await dataset(t).withServer(async (service) => {
    for (const { checkpoint, keys } of cases) t.same(keysOf(await readAll(service, { checkpoint })), keys);
  });
});

t.test('videos that are too short for one sequence are named', { skip }, async (t) => {
  const passedOver = [{ reason: /too short/, count: 2, examples: ['a.mp4', 'c.mp4'] }];
  await dataset(t).withServer(
    async (service) => {
      t.match((await service.post('data/index')).json, { samples: 2, passed_over: passedOver });
      t.match((await service.get('data')).json, { dataset: { files: 4, passed_over: passedOver } });
    },
    { sequence_length: 45 },
  );
});
