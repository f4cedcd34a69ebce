import assert from 'node:assert/strict';
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import t from 'tap';
import type { ByteStream } from '../../src/readers/formats/bytes/byte-stream.js';
import { isGzip, openStream } from '../../src/readers/formats/bytes/open.js';
import type { DataFile } from '../../src/readers/storage/files.js';
import { noise, shardRig, watched } from './byte-stream-rig.js';

const KIB = 1024;
const MIB = 1024 * KIB;
const { fileOf, folder, cursorOptions, liveBytes } = shardRig(t);
const content = noise(12 * MIB);
const large = await fileOf(content);

const open = (file: DataFile, readAheadBytes: number) =>
  openStream(file, { ...cursorOptions, readAheadBytes }, (head) => (isGzip(head) ? 'gzip' : undefined));

const take = async (stream: ByteStream, length: number) =>
  stream.has(length) || (await stream.fill(length)) ? stream.take(length) : undefined;

t.afterEach(async () => assert.equal(await liveBytes(), 0));

t.test('any steps give the right bytes, whatever the read-ahead', async (t) => {
  const bytes = content.subarray(0, 300 * KIB);
  const twoMembers = Buffer.concat([gzipSync(bytes.subarray(0, 1000)), gzipSync(bytes.subarray(1000))]);
  const files = await Promise.all([bytes, gzipSync(bytes), twoMembers].map(fileOf));
  const steps = fc.array(fc.tuple(fc.boolean(), fc.oneof(fc.nat(600), fc.nat(90 * KIB))), { minLength: 20 });
  const limits = fc.constantFrom(100, 5000, 256 * KIB, 16 * MIB);
  const property = fc.asyncProperty(fc.constantFrom(...files), limits, steps, async (file, limit, moves) => {
    const stream = await open(file, limit);
    for (const [passes, length] of moves) {
      const end = stream.position + length;
      if (passes) {
        stream.pass(length);
        assert.equal(await stream.fill(0), end <= bytes.length);
      } else {
        const taken = await take(stream, length);
        assert.ok(end > bytes.length ? !taken : taken && bytes.subarray(end - length, end).equals(taken));
      }
    }
    await stream.close();
  });
  await t.resolves(fc.assert(property, { seed: 1, numRuns: 120 }));
});

t.test('it starts small, ramps up to several reads in flight, and stays within its bound', async (t) => {
  const { file, seen } = watched(large);
  const stream = await open(file, 2 * MIB);
  await take(stream, 512);
  t.ok(seen.bytes < 64 * KIB);
  while (await take(stream, 50 * KIB)) {
    assert.ok(stream.heldBytes <= 2 * MIB + 50 * KIB);
    assert.ok((await liveBytes()) <= 1.25 * stream.heldBytes);
  }
  t.equal(seen.largest, 512 * KIB);
  t.ok(seen.mostInFlight >= 2);
  t.ok(seen.bytes < 1.01 * content.length);
  await stream.close();
  t.equal(stream.heldBytes, 0);
});

t.test('values larger than the read-ahead are read once', async (t) => {
  const { file, seen } = watched(large);
  const stream = await open(file, 256 * KIB);
  while (await take(stream, 257_000)) await take(stream, 1536);
  await stream.close();
  t.ok(seen.bytes < 1.1 * content.length);
});

t.test('what is jumped over is not read', async (t) => {
  const { file, seen } = watched(large);
  const stream = await open(file, 16 * MIB);
  while (await take(stream, 512)) stream.pass(2 * MIB);
  await stream.close();
  t.ok(seen.bytes < MIB);
});

t.test('closing waits for the reads in flight', async (t) => {
  const { file, seen } = watched(large);
  const stream = await open(file, 16 * MIB);
  for (let step = 0; step < 8; step++) await take(stream, 300 * KIB);
  await stream.close();
  t.equal(seen.inFlight, 0);
});

t.test('a file that changes is refused', async (t) => {
  const file = await fileOf(content.subarray(0, MIB));
  const stream = await open(file, 64 * KIB);
  await take(stream, 100);
  appendFileSync(join(folder, file.name), 'more');
  await t.rejects(stream.fill(MIB / 2), { code: 'file_changed' });
  await stream.close();
});

t.test('inflating keeps no more than it needs, and leaves no garbage', async (t) => {
  const member = gzipSync(Buffer.alloc(16 * MIB));
  const stream = await open(await fileOf(Buffer.concat(Array<Buffer>(8).fill(member))), MIB);
  const before = process.memoryUsage().arrayBuffers;
  let growth = 0;
  while (await take(stream, MIB)) growth = Math.max(growth, process.memoryUsage().arrayBuffers - before);
  t.equal(stream.position, 128 * MIB);
  t.ok(growth < 4 * MIB, `grew by ${growth}`);
  await stream.close();
});

t.test('a cut compressed file gives all that can be inflated', async (t) => {
  const stream = await open(await fileOf(gzipSync(content.subarray(0, MIB)).subarray(0, 300_000)), MIB);
  const readAll = async () => {
    while (await take(stream, 1000));
  };
  await t.rejects(readAll, { code: 'corrupt_file', message: /offset 300000/ });
  t.equal(stream.position, 299_000);
  await stream.close();
});
