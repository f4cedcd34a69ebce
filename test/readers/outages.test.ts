// An outage is never a bad sample: it is waited out, or it ends the stream.
import { renameSync } from 'node:fs';
import t from 'tap';
import type { MemoryView } from '../../src/memory/schemas.js';
import { clip, withoutClips } from '../support/clips.js';
import { DataServer } from '../support/data-server.js';
import { type MountFault, serveFaultyMount } from '../support/mount-faults.js';
import { keysOf, range, readAll, type ReadBatch, readerSpec, shardOf } from '../support/readers.js';
import { S3Mock } from '../support/s3-mock.js';
import { until } from '../support/service.js';

const [s3, hub] = [await S3Mock.start(t), await DataServer.start(t, { token: 'secret' })];
const server = await serveFaultyMount(t, { ...s3.env, HEADRACE_HTTPS_TOKENS: 'secret' }, [
  s3.root,
  's3://absent',
  hub.root,
]);
const { write, fail, heal, failed } = server;
const errorsOf = (batches: ReadBatch[]) =>
  batches.flatMap(({ errors }) => errors.map(({ key, code }) => `${key} ${code}`));
const send = (op: string, args: object) => server.request('PUT', 'data', readerSpec(op, args, { on_error: 'skip' }));
const names = range(40).map((index) => `${index}.bin`);

async function put(op: string, args: object): Promise<void> {
  const { status, bytes } = await send(op, args);
  if (status > 201) throw new Error(bytes.toString());
}

for (const name of names) write(`files/${name}`);
for (const index of range(3)) write(`shards/${index}.tar`, shardOf(range(5).map((at) => `${index}-${at}`)));
if (!withoutClips) for (const name of ['a', 'b']) write(`videos/${name}.mp4`, clip('h264.mp4'));

const readers: [string, object, MountFault[]][] = [
  [
    'file',
    { file_root: 'files', files: names },
    [{ errno: 'EIO', on: ['read'], after: 9 }, { errno: 'EMFILE' }, { errno: 'ENOENT', on: ['open'], after: 9 }],
  ],
  [
    'webdataset',
    { paths: 'shards/{0..2}.tar', ext: 'txt' },
    [
      { errno: 'ESTALE', on: ['read'], after: 1 },
      { errno: 'EACCES', on: ['open'], after: 2 },
    ],
  ],
  [
    'video',
    { filenames: ['videos/a.mp4', 'videos/b.mp4'], sequence_length: 12 },
    [
      { errno: 'ENOTCONN', on: ['read'] },
      { errno: 'EIO', on: ['read'], after: 4 },
      { errno: 'ENOENT', on: ['open'], after: 5 },
    ],
  ],
];

for (const [op, args, faults] of readers) {
  t.test(`readers.${op} on a mount that fails`, { skip: op === 'video' && withoutClips }, async (t) => {
    await put(op, args);
    const whole = keysOf(await readAll(server));
    for (const fault of faults) {
      fail({ ...fault, times: 2 });
      t.strictSame(keysOf(await readAll(server)), whole, `a passing ${fault.errno} loses nothing`);
      t.equal(failed(), 2);
      fail(fault);
      await t.rejects(readAll(server), { code: 'storage_failed' }, `a lasting ${fault.errno} ends the stream`);
      heal();
    }
  });
}

t.test('lists and folders on a mount that fails', async (t) => {
  write('list.txt', names.map((name) => `files/${name} 0\n`).join(''));
  write('classes/a/0.jpg');
  for (const [args, under] of [
    [{ file_list: 'list.txt' }, 'list.txt'],
    [{ file_root: 'classes' }, 'classes'],
  ] as const) {
    fail({ errno: 'EIO', under });
    t.match((await send('file', args)).json, { status: 503, code: 'storage_failed', detail: /3 tries/ }, under);
    fail({ errno: 'ESTALE', under, times: 2 });
    t.ok((await send('file', args)).status <= 201);
    t.equal(failed(), 2);
  }
});

t.test('a file that alone is missing or forbidden is still skipped', async (t) => {
  await put('file', { file_root: 'files', files: [...range(30).map((index) => `gone-${index}`), ...names] });
  fail({ errno: 'EACCES', under: 'files/39.bin' });
  const batches = await readAll(server);
  heal();
  t.strictSame(keysOf(batches), names.slice(0, 39));
  t.strictSame(errorsOf(batches), [
    ...range(30).map((index) => `gone-${index} file_not_found`),
    '39.bin unreadable_file',
  ]);
});

t.test('a bucket that refuses or lacks everything, beside a mount that works', async (t) => {
  const files = [...names.slice(0, 4).map((name) => s3.put(name)), ...names.slice(0, 4).map((name) => `files/${name}`)];
  await put('file', { files });
  for (const [code, status] of Object.entries({ AccessDenied: 403, NoSuchKey: 404, NoSuchBucket: 404 })) {
    s3.refuse = () => ({ status, code });
    await t.rejects(readAll(server), { code: 'storage_failed', message: new RegExp(code) });
  }
  s3.refuse = (_, key) => (key === '1.bin' ? { status: 403, code: 'AccessDenied' } : undefined);
  t.strictSame(errorsOf(await readAll(server)), [`${s3.root}/1.bin unreadable_file`]);
  let left = 6;
  s3.refuse = () => (left-- > 0 ? { status: 403, code: 'AccessDenied' } : undefined);
  t.strictSame(keysOf(await readAll(server)), files);
});

t.test('a store that has never let the server in skips no sample either', async (t) => {
  await put('file', { files: ['files/0.bin', 's3://absent/a'] });
  await t.rejects(readAll(server), { code: 'storage_failed', message: /NoSuchBucket/ });
});

t.test('a wrong configuration fails a PUT at once', async (t) => {
  t.match((await send('file', { files: ['s3://absent/a'] })).json, { status: 422, detail: /NoSuchBucket/ });
  hub.revoked = true;
  t.match((await send('file', { files: [hub.put('a', Buffer.from('a'))] })).json, { status: 422, detail: /401/ });
  t.equal(hub.requests.length, 1);
});

t.test('none of this leaves memory behind', async (t) => {
  await server.request('DELETE', 'data');
  const isDrained = async () =>
    ((await server.request('GET', '/v1/admin/memory')).json as MemoryView).owners.every(({ bytes }) => bytes === 0);
  await t.resolves(until('no pool memory is live', isDrained));
});

t.test('a folder that was listed and is gone is an outage to a stream, and a fault of the spec to a PUT', async (t) => {
  write('vanishing/a/1.jpg');
  await put('file', { file_root: 'vanishing' });
  renameSync(`${server.root}/vanishing`, `${server.root}/vanished`);
  await t.rejects(readAll(server), { code: 'storage_failed', message: /no longer be listed.*vanishing/ });
  t.equal((await send('file', { file_root: 'vanishing' })).status, 422);
  renameSync(`${server.root}/vanished`, `${server.root}/vanishing`);
  t.same(keysOf(await readAll(server)), ['a/1.jpg']);
});

t.test('a mount that hangs in a listing holds up no DELETE, and no listing of another folder', async (t) => {
  for (const index of range(20)) write(`hung/class-${index}/0.jpg`);
  write('sound/class/0.jpg');
  fail({ on: ['list'], under: 'hung/class' });
  t.teardown(heal);
  const listing = server.request('PUT', 'hung', readerSpec('file', { file_root: 'hung' }));
  await until('more calls hang than libuv has threads', () => failed() > 4);
  t.equal((await server.request('PUT', 'sound', readerSpec('file', { file_root: 'sound' }))).status, 201);
  t.equal((await server.request('DELETE', 'sound')).status, 204);
  t.equal((await server.request('DELETE', 'hung')).status, 404, 'it was never stored');
  t.match(await listing, { json: { code: 'pipeline_closed' } });
});
