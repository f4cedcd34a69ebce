// Offline jobs in processes that are stopped and killed, and against a real S3 server on loopback.
import { hash } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { GetObjectCommand, ListMultipartUploadsCommand, paginateListObjectsV2 } from '@aws-sdk/client-s3';
import t from 'tap';
import { Parser } from 'tar';
import { contentsOf, enter, filesIn, headrace, spawned, write } from '../cli/rig.js';
import { Dice } from '../fuzz/dice.js';
import { chain, png } from '../support/inputs.js';
import { freePorts } from '../support/loopback.js';
import { range } from '../support/readers.js';
import { skipWithoutS3, startS3Server } from '../support/s3-server.js';

const [FILES, WORKERS, KILLS_A_WORKER] = [20_000, 4, 3];
const nameOf = (at: number) => `${at % 10}/${at}.png`;
const isBad = (at: number) => at % 4999 === 1;

t.setTimeout(900_000);
enter(t, {
  'spec.json': chain([['decoders.image'], ['noise.gaussian'], ['encoders.jpeg']], { batch_size: 32 }, true),
  'large.json': chain([['decoders.image'], ['resize', { size: [1500, 1500] }]]),
});

for (const at of range(FILES)) write({ [`in/${nameOf(at)}`]: isBad(at) ? 'bad' : png(8 + (at % 9), 8, at % 256) });

t.test('a full disk and SIGTERM leave whole shards, and the run goes on', async (t) => {
  const command = 'run spec.json in/2 --format tar --shard-size 50 --batch-size 1 -o';
  // The limit on a file's size stands in for a disk that fills up.
  await t.rejects(spawned(`${command} out`, {}, 'ulimit -f 16'), { code: 1, stderr: /tar: It cannot be written/ });
  t.same(filesIn('out'), ['_headrace/job.json']);

  const running = spawned(`${command} out`);
  while (running.child.exitCode === null && !existsSync('out/_headrace/shard-000001.json')) await setTimeout(5);
  running.child.kill();
  await t.rejects(running, { code: 143, stdout: /The same command goes on/ });
  t.notMatch(filesIn('out').join(), /drafts|manifest/);
  t.match(await headrace(`${command} out`), { code: 0, stdout: /Kept/ });
  await headrace(`${command} other`);
  t.same(contentsOf('out'), contentsOf('other'));
});

t.test('S3', { skip: skipWithoutS3 }, async (t) => {
  const { root, bucket: Bucket, env, admin, cuts } = await startS3Server(t);

  async function namesUnder(Prefix: string): Promise<string[]> {
    const names = [];
    for await (const { Contents = [] } of paginateListObjectsV2({ client: admin }, { Bucket, Prefix }))
      names.push(...Contents.map(({ Key = '' }) => Key.slice(Prefix.length)));
    return names;
  }
  const read = async (Key: string) =>
    Buffer.from(await (await admin.send(new GetObjectCommand({ Bucket, Key }))).Body!.transformToByteArray());
  const contentsUnder = async (prefix: string) =>
    Promise.all((await namesUnder(prefix)).map(async (name) => [name, hash('sha1', await read(prefix + name))]));

  await t.test(
    'workers that are killed at random give every sample once, and the bytes of an undisturbed run',
    async (t) => {
      const command = `run spec.json in --format tar --shard-size 250 --allow-failures -o ${root}`;
      await spawned(`${command}/calm`, env);
      let killed = 0;
      async function work(index: number): Promise<void> {
        const dice = new Dice(`worker ${index}`);
        const start = () =>
          spawned(`${command}/rough`, { ...env, JOB_COMPLETION_INDEX: `${index}`, JOB_COMPLETIONS: `${WORKERS}` });
        const own = async () =>
          (await namesUnder('rough/shard-')).filter((name) => parseInt(name) % WORKERS === index).length;
        for (let kill = 0; kill < KILLS_A_WORKER; kill++) {
          const [goal, running] = [(await own()) + 1 + dice.below(3), start()];
          const ended = running.then(
            () => undefined,
            (error: { signal?: string }) => error,
          );
          while (running.child.exitCode === null && (await own()) < goal) await setTimeout(100);
          await setTimeout(dice.below(100));
          running.child.kill('SIGKILL');
          if ((await ended)?.signal === 'SIGKILL') killed++;
        }
        // Kubernetes may start a pod twice.
        await Promise.all(range(index === 0 ? 2 : 1).map(start));
      }
      await Promise.all(range(WORKERS).map(work));
      t.ok(killed >= 2 * WORKERS, `${killed} workers were killed at their work`);
      t.same(await contentsUnder('rough/'), await contentsUnder('calm/'));

      const keys: string[] = [];
      for (const name of await namesUnder('rough/shard-')) {
        const parser = new Parser({ filter: (path) => path.endsWith('key.txt') });
        parser.on('entry', (entry: NodeJS.ReadableStream) => entry.on('data', (key) => keys.push(String(key))));
        parser.end(await read(`rough/shard-${name}`));
      }
      t.equal(
        keys.sort().join(),
        range(FILES)
          .filter((at) => !isBad(at))
          .map(nameOf)
          .sort()
          .join(),
      );
      t.match(JSON.parse(String(await read('rough/_manifest.json'))), { samples: FILES - 5, failures: { length: 5 } });
    },
  );

  await t.test('a large file goes up in parts, and is not replaced unasked', async (t) => {
    const command = `run large.json in/0/0.png in/0/10.png in/0/20.png -o ${root}/one/x.safetensors`;
    t.match(await headrace(command), { code: 0 });
    await headrace(command.replace(`${root}/`, ''));
    t.equal(Buffer.compare(await read('one/x.safetensors'), readFileSync('one/x.safetensors')), 0);
    t.match(await headrace(command), { code: 1, stderr: /It exists/ });
    t.notOk(
      (await admin.send(new ListMultipartUploadsCommand({ Bucket, Prefix: 'one/x.safetensors' }))).Uploads?.length,
    );
  });

  await t.test('a store that is lost or refuses ends the run, and leaves whole shards', async (t) => {
    const command = 'run spec.json in/2 --shard-size 100 -o';
    const [closed] = await freePorts(1);
    const away = { ...env, AWS_ENDPOINT_URL: `http://127.0.0.1:${closed}`, HEADRACE_STORAGE_TRIES: '2' };
    await t.rejects(spawned(`${command} ${root}/x`, away), { code: 1, stderr: /The store has failed: .*ECONNREFUSED/ });
    t.match(await headrace(`${command} s3://missing/x`), { code: 1, stderr: /NoSuchBucket/ });

    const running = spawned(`${command} ${root}/lost`, { ...env, HEADRACE_STORAGE_TRIES: '2' });
    const ended = t.rejects(running, { code: 1, stderr: /The store has failed/ });
    while (running.child.exitCode === null && (await namesUnder('lost/shard-')).length === 0) await setTimeout(20);
    Object.assign(cuts, { left: Infinity, afterBytes: 0 });
    await ended;
    cuts.left = 0;
    t.notMatch((await namesUnder('lost/')).join(), 'manifest');
    for (const prefix of ['lost', 'whole']) t.match(await headrace(`${command} ${root}/${prefix}`), { code: 0 });
    t.same(await contentsUnder('lost/'), await contentsUnder('whole/'));
  });
});
