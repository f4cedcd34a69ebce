// The console when things go wrong, and its views of readers, live media, revisions and GPUs. All share one tab.
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import t, { type Test } from 'tap';
import { Client, type MemoryReport, type Pipeline, type Stats } from '#client';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import type { HistoryView } from '../../src/memory/schemas.js';
import { PREFIX } from '../console/proxy.js';
import { MARKUP, MARKUP_SHOWN, openConsole, WIDE } from '../console/tab.js';
import { makeCheckout, makeInputs } from '../docs/inputs.js';
import { storedText } from '../store/rig.js';
import { clip } from '../support/clips.js';
import { DataServer } from '../support/data-server.js';
import { chain, png } from '../support/inputs.js';
import { clientPython } from '../support/python-client.js';
import { dataFolder, range, readerSpec } from '../support/readers.js';
import { S3Mock } from '../support/s3-mock.js';
import { Service } from '../support/service.js';
import { tarOf } from '../support/tar.js';

const { root, write } = dataFolder(t);
const checkout = join(root, 'checkout');
makeInputs(join(root, 'inputs'));
makeCheckout(checkout, join(root, 'inputs'), '');
const photo = readFileSync(join(checkout, 'photo.jpg'));
const inData = (name: string, content?: string | Uint8Array) => write(`checkout/data/${name}`, content);

const [s3, hub] = [await S3Mock.start(t), await DataServer.start(t)];
Object.assign(process.env, s3.env);
let isCameraOn = true;
const httpCamera = createServer((_, response) => {
  // Without a length, it is a live source and not a file.
  if (isCameraOn) response.write(clip('h264.ts'));
  else response.writeHead(503);
  response.end();
});
await once(httpCamera.listen(0, '127.0.0.1').unref(), 'listening');
const cameraUrl = `http://127.0.0.1:${(httpCamera.address() as AddressInfo).port}`;
const service = await Service.start(t, {
  device: 'auto',
  'api-tokens': 'api-secret',
  'admin-tokens': 'admin-secret',
  'data-roots': [join(checkout, 'data'), s3.root, hub.root, cameraUrl].join(),
  'storage-tries': '6',
  'log-level': 'silent',
});
const client = new Client(`127.0.0.1:${service.port}`, { token: 'admin-secret' });
const call = (method: string, path: string, body?: object) =>
  service.request(method, path, body, { authorization: 'Bearer admin-secret' });
const put = (name: string, spec: object) => client.put({ ...(spec as Pipeline), name });
const example = (name: string) => JSON.parse(readFileSync(`examples/${name}.json`, 'utf8')) as object;

const { page, proxy, go, region, choose, giveToken, shows, looksRight } = await openConsole(t, service.port, {
  viewport: WIDE,
  permissions: ['clipboard-read', 'clipboard-write'],
});
const press = (name: string) => page.getByRole('button', { name, exact: true }).click();
const follow = (name: string) => page.getByRole('link', { name, exact: true }).click();
const tile = (name: string) => page.getByRole('group', { name, exact: true }).innerText();

/** Makes a file in the data root from one of FFmpeg's own sources. */
async function render(source: string, frames: number, name: string): Promise<Buffer> {
  const path = join(checkout, 'data', name);
  await promisify(execFile)('ffmpeg', [
    ...`-nostdin -y -v error -f lavfi -i ${source} -frames:v ${frames}`.split(' '),
    path,
  ]);
  return readFileSync(path);
}

/** Repeats `work` until the test ends. */
function keep(t: Test, work: () => Promise<unknown>, pauseMs: number): void {
  let isOver = false;
  const looping = (async () => {
    while (!isOver) await work().then(() => sleep(pauseMs));
  })();
  t.teardown(() => ((isOver = true), looping));
}

t.test('a mistyped admin token is refused, and the tab keeps the token that it has', async (t) => {
  await go('memory');
  await giveToken('api-secret');
  await shows(t, 'Memory needs an admin token');
  await giveToken('admin-secert');
  await shows(t, 'does not know that token');
  await looksRight(t, 'token');
  await giveToken('api-secret');
  await shows(t, 'does not open this view');
  await follow('Pipelines');
  await shows(t, 'classify');
  await follow('Memory');
  await giveToken('admin-secret');
  await shows(t, 'Release unused');
});

t.test('the code that a pipeline shows runs as it is copied', async (t) => {
  const python = await clientPython();
  const odd = `it's "$(odd)" \u202e`;
  await put('pair', {
    batch_size: 2,
    description: `Resizes a photo.\n${MARKUP}`,
    parameters: { side: { default: [24, 32], minimum: 8, description: MARKUP }, mirror: { default: true } },
    nodes: [
      { id: odd, op: 'external_source' },
      { id: 'weights', op: 'external_source' },
      { id: 'pixels', op: 'decoders.image', inputs: [odd] },
      { id: 'small', op: 'resize', inputs: ['pixels'], args: { size: { parameter: 'side' } } },
      { id: 'turned', op: 'flip', inputs: ['small'], args: { horizontal: { parameter: 'mirror' } } },
    ],
    outputs: [
      { name: odd, from: 'turned' },
      { name: 'weights', from: 'weights' },
    ],
  });
  await put('train', readerSpec('file', { file_root: 'train' }));
  await put('camera', example('camera'));
  write('checkout/photo1.jpg', photo);
  write('checkout/array2.npy', Buffer.concat([encodeNpyHeader('uint8', [2]), Buffer.of(3, 4)]));
  write('checkout/clip.ts', clip('h264.ts'));

  const programs = { curl: ['bash', 'a.sh'], Python: [python.python, 'a.py'], TypeScript: [process.execPath, 'a.mjs'] };
  const options = { cwd: checkout, env: { ...process.env, ...python.env, HEADRACE_TOKEN: 'api-secret' } };
  for (const name of ['classify', 'train', 'camera', 'pair']) {
    await go(`pipelines/${name}`);
    await page.getByRole('heading', { name, level: 1 }).waitFor();
    for (const [language, [program = '', file = '']] of Object.entries(programs)) {
      await press(language);
      await press('Copy');
      await page.getByRole('button', { name: 'Copied' }).waitFor();
      const code = await page.evaluate<string>('navigator.clipboard.readText()');
      t.match(code, `${proxy.origin.replace('http', '')}${PREFIX}`, `${language} has this server's address`);
      if ((name === 'camera' && language === 'curl') || (language === 'Python' && python.skip)) continue;
      const before = await client.stats(name);
      writeFileSync(join(checkout, file), code.replace(`${proxy.origin}${PREFIX}`, client.url));
      await promisify(execFile)(program, [file], options);
      const after = await client.stats(name);
      t.same([after.calls > before.calls, after.failed_calls], [true, 0], `${language} calls ${name}`);
    }
  }
  await press('curl');
  await shows(t, 'p.side=24,32&p.mirror=true');
  await looksRight(t, 'overview');
});

t.test('calls that fail are the headline, with their cause and their count', async (t) => {
  const wrongField = new FormData();
  wrongField.append('image', new Blob([photo]), 'photo.jpg');
  const decoder = chain([['decoders.image']]);
  const gone = readerSpec('file', { file_root: 'gone' });
  const stream = () => client.read('streamed', { retry_seconds: 0 }).next();
  const cases: [string, object, () => Promise<unknown>, string, RegExp][] = [
    ['bad-files', decoder, () => call('POST', 'bad-files/run', Buffer.from('no image')), 'calls', /bad_samples/],
    ['wrong-field', decoder, () => call('POST', 'wrong-field/run', wrongField), 'calls', /invalid_input: .*"image"/],
    [
      'skipped',
      { ...decoder, on_error: 'skip' },
      () => call('POST', 'skipped/run', Buffer.from('no')),
      'samples',
      /unsupported_image/,
    ],
    ['gone', gone, () => call('POST', 'gone/run'), 'calls', /gone/],
    ['streamed', gone, () => stream().catch(() => undefined), 'calls', /gone/],
  ];
  inData('gone/a/0.png');
  await put('retrying', gone);
  for (const [name, spec] of cases) await put(name, spec);
  rmSync(join(checkout, 'data/gone'), { recursive: true });
  await go('pipelines/retrying/performance');
  await shows(t, 'The pipeline is idle');
  await Promise.all([call('POST', 'retrying/run'), shows(t, 'Storage is failing')]);
  for (const [name, , fail, what, cause] of cases) {
    await t.test(name, async (t) => {
      await fail();
      await go(`pipelines/${name}/performance`);
      await shows(t, what === 'calls' ? /The last call failed|Calls are failing/ : 'Samples are failing');
      await fail();
      await fail();
      await shows(t, `${what === 'calls' ? 'Calls' : 'Samples'} are failing`);
      await shows(t, new RegExp(`([3-6]) of \\1 ${what} have failed`));
      t.match(await page.getByRole('alert').innerText(), cause);
      t.match(await region('Since it was loaded').innerText(), /([3-6]), of which \1 failed/);
      t.match(await client.stats(name), { bottleneck: 'failures', advice: cause });
      if (name === 'wrong-field') await looksRight(t, 'failing');
    });
  }
  await go('');
  await page.getByRole('row', { name: /^bad-files.*failing/ }).waitFor();
  await looksRight(t, 'list');
  await call('POST', 'bad-files/run', photo);
  await page.getByRole('row', { name: /^bad-files.*(running|ready)/ }).waitFor();
  await go('pipelines/bad-files/performance');
  await shows(t, 'The pipeline is idle');
  const explained = await promisify(execFile)(process.execPath, ['test/docs/bin/headrace', 'explain', 'bad-files'], {
    env: { ...process.env, HEADRACE_URL: client.url, HEADRACE_TOKEN: 'api-secret' },
  });
  t.match(explained.stdout, /It is idle now\.\nThe last error was/, 'a pipeline that has recovered is not failing');
});

t.test('the list keeps its states while the server is away', async (t) => {
  await go('');
  const failing = page.getByRole('row', { name: /^wrong-field.*failing/ });
  await failing.waitFor();
  proxy.isDown = true;
  await shows(t, 'The server is unreachable');
  await sleep(2500);
  t.equal(await failing.count(), 1);
  proxy.isDown = false;
  await page.getByRole('alert').waitFor({ state: 'detached' });
});

t.test('a loader that has to enlarge its slots is not failing', async (t) => {
  const { python, env, skip } = await clientPython();
  if (skip) return t.pass('the loader', { skip });
  const { nodes, ...reader } = readerSpec('file', { file_root: 'train' });
  const pixels = { id: 'pixels', op: 'decoders.image', inputs: ['read'] };
  const large = { id: 'large', op: 'resize', inputs: ['pixels'], args: { size: [512, 512] } };
  await put('growing', { ...reader, nodes: [...nodes, pixels, large], outputs: [{ name: 'out', from: 'large' }] });
  await go('pipelines/growing/performance');
  await promisify(execFile)(python, ['-c', 'import headrace; list(headrace.Loader("growing"))'], {
    env: { ...process.env, ...env, HEADRACE_URL: client.url, HEADRACE_TOKEN: 'api-secret' },
  });
  await region('Since it was loaded')
    .getByText(/^[1-9]\d*, of which 0 failed/)
    .nth(1)
    .waitFor();
  t.notMatch((await call('GET', '/metrics')).bytes.toString(), /call_failures_total{pipeline="growing"/);
});

t.test('a stored spec that does not load is named as such', async (t) => {
  const state = t.testdir({ pipelines: { 'typo.json': storedText(chain([['resze']], { name: 'typo' })) } });
  // The services of one process share the engine, whose GPUs a service for the CPU would switch off.
  const { port } = await Service.start(t, { 'state-dir': state, device: 'auto' });
  const tab = await openConsole(t, port, { viewport: WIDE });
  await tab.go('pipelines/typo');
  await tab.shows(t, 'typo is stored, but did not load');
  await tab.shows(t, 'Did you mean "resize"?');
});

t.test("Back keeps the list's filter", async (t) => {
  await go('');
  await page.getByLabel('Filter').pressSequentially('class');
  await follow('classify');
  await shows(t, 'How to call it');
  await page.goBack();
  t.equal(await page.getByLabel('Filter').inputValue(), 'class');
  t.equal(await page.locator('tbody tr').count(), 1);
});

t.test("a video reader has nearly all of its pipeline's time, and the charts outlast a look at Memory", async (t) => {
  await render('testsrc2=s=1280x720', 17, 'large.mp4');
  inData('clips.txt', 'large.mp4 0\n');
  await put('video', example('video'));
  await go('pipelines/video/performance');
  await shows(t, 'The pipeline is idle');
  for (let batch = 0; batch < 4; batch++) await call('POST', 'video/run');
  await shows(t, 'Decoding video is the bottleneck');
  await page.getByRole('row', { name: /^clips readers\.video_resize .* ([6-9]\d|100)%$/ }).waitFor();
  const { latency, stages, reader, advice } = await client.stats('video');
  const waited = latency.reduce((sum, { up_to_seconds, calls }) => sum + up_to_seconds * calls, 0);
  t.ok(waited >= (reader?.seconds.reading ?? Infinity), 'latency includes the wait for the reader');
  t.ok((stages[0]?.seconds ?? 0) >= (reader?.seconds.loading ?? Infinity));
  t.notMatch(advice, 'shrink');
  t.match(
    (await call('GET', '/metrics')).bytes.toString(),
    /stage_seconds_total{pipeline="video",op="readers\.video_resize"[^}]*} (?!0\n)/,
  );
  await looksRight(t, 'performance');

  /** The earliest reading that the chart has. */
  const firstTime = async () => {
    await region('Throughput')
      .locator('.u-over')
      .hover({ position: { x: 1, y: 50 } });
    return region('Throughput')
      .locator('header')
      .getByText(/\d\d:\d\d/)
      .innerText();
  };
  const before = await firstTime();
  await follow('Memory');
  await shows(t, 'Release unused');
  await page.goBack();
  t.equal(await firstTime(), before);
  await client.delete('video');
});

t.test("Memory has a pipeline's share of short calls, and legends that agree with the tiles", async (t) => {
  await put('brief', chain([['decoders.image']]));
  const large = png(2000, 2000, 7);
  keep(t, () => call('POST', 'brief/run', large), 1500);
  await go('memory');
  await shows(t, /brief 0 B now, (1[1-9]|2\d)(\.\d)? MiB at peak/);
  const [resident, legend] = await page.evaluate<string[]>(
    `['[aria-label=Resident] b', '[aria-label=Process] .legend b'].map((each) => document.querySelector(each).innerText)`,
  );
  t.equal(legend, resident);
  t.match((await call('GET', '/metrics')).bytes.toString(), /^headrace_pipeline_peak_bytes{pipeline="brief"} \d{8}$/m);
  await looksRight(t, 'memory');
});

t.test('an error from an outage goes with the outage', async (t) => {
  const outlasts = async (act: () => Promise<unknown>) => {
    proxy.isDown = true;
    await act();
    await shows(t, 'No response came');
    t.notMatch(await page.locator('main').innerText(), 'ALLOWED_ORIGINS');
    proxy.isDown = false;
    await page.getByRole('alert').first().waitFor({ state: 'detached' });
  };
  await outlasts(() => press('Release unused'));
  await go('pipelines/classify/preview');
  await shows(t, 'Drop an image');
  await outlasts(() => choose('images', 'photo.jpg', photo));
  await shows(t, 'float16 [3, 224, 224] CHW');
});

t.test('a new preview shows that it is running', async (t) => {
  await go('pipelines/classify/preview');
  await choose('images', 'first.png', png(300, 200, 9));
  await shows(t, 'uint8 [200, 300, 3] HWC');
  await page.route(
    '**/preview',
    (route) =>
      void page
        .getByText('Running…')
        .waitFor()
        .then(() => route.continue()),
    { times: 1 },
  );
  await choose('images', 'fractal.jpg', await render('mandelbrot=s=960x720:inner=black:maxiter=128', 1, 'fractal.jpg'));
  await shows(t, 'uint8 [720, 960, 3] HWC');
  t.equal(await page.getByText('Running…').count(), 0);
  await looksRight(t, 'preview');
});

t.test('"Next sample" stops at the end of a dataset, wherever that lies', async (t) => {
  const image = png(8, 8, 1);
  for (const name of range(7).map((index) => `seven/a/${index}.png`)) {
    inData(name, image);
    s3.put(name, image);
  }
  const shard = hub.put('seven.tar', tarOf(range(7).map((index) => [`${index}.png`, image])));
  const readers = {
    local: readerSpec('file', { file_root: 'seven' }),
    s3: readerSpec('file', { file_root: `${s3.root}/seven` }),
    http: readerSpec('webdataset', { paths: [shard], ext: ['png'] }),
  };
  for (const [name, spec] of Object.entries(readers)) {
    await put(name, { ...spec, nodes: [...spec.nodes, { id: 'pixels', op: 'decoders.image', inputs: ['read'] }] });
    await go(`pipelines/${name}/preview?sample=5`);
    await page.getByRole('heading', { name, level: 1 }).waitFor();
    await shows(t, 'uint8 [8, 8, 3] HWC');
    await press('Next sample');
    await shows(t, '7 of 7');
    t.ok(await page.getByRole('button', { name: 'Next sample' }).isDisabled(), name);
  }
  await go('pipelines/local/preview?sample=99');
  await shows(t, 'a/6.png');
  t.equal(await page.getByRole('alert').count(), 0, 'a link past the end goes to the last sample');
});

t.test("a dataset's classes, and what its listing passed over", async (t) => {
  for (const name of ['cats/1.jpg', 'cats/2.jpg', `${MARKUP}/1.jpg`, `cats/${MARKUP}.txt`]) inData(`pets/${name}`);
  await put('pets', readerSpec('file', { file_root: 'pets' }));
  await go('pipelines/pets/dataset');
  await shows(t, `${MARKUP_SHOWN}.txt`);
  t.same(await region('Classes').getByRole('listitem').allInnerTexts(), [`0 ${MARKUP_SHOWN}`, '1 cats']);
  await press('Count the samples');
  await shows(t, 'in an epoch');
  t.match(await tile('Samples'), /\b3\b/);
  t.equal(await page.getByText('Replaced by').count(), 0, 'a count is no new revision');
  await looksRight(t, 'dataset');
  await page.getByLabel('Find a class').fill('CAT');
  t.same(await region('Classes').getByRole('listitem').allInnerTexts(), ['1 cats']);
});

t.test('boxes and masks are drawn on the image that they belong to', async (t) => {
  const annotations = [
    { id: 1, image_id: 1, category_id: 1, bbox: [32, 24, 128, 96], segmentation: [[32, 24, 160, 24, 96, 120]] },
    { id: 2, image_id: 1, category_id: 2, bbox: [160, 120, 80, 96], segmentation: [[160, 120, 240, 120, 240, 216]] },
  ];
  const images = [{ id: 1, file_name: '1.jpg', width: 320, height: 240 }];
  inData('coco/two.json', JSON.stringify({ images, annotations, categories: [{ id: 1 }, { id: 2 }] }));
  const args = { annotations_file: 'coco/two.json', file_root: 'coco/train2017', ratio: true, pixelwise_masks: true };
  const horizontal = { from: 'coin' };
  await put('objects', {
    batch_size: 1,
    nodes: [
      { id: 'coco', op: 'readers.coco', args },
      { id: 'coin', op: 'random.coin_flip', args: { probability: 1 } },
      { id: 'pixels', op: 'decoders.image', inputs: ['coco'] },
      { id: 'mirrored', op: 'flip', inputs: ['pixels'], args: { horizontal } },
      { id: 'boxes', op: 'bb_flip', inputs: ['coco:1'], args: { horizontal } },
      { id: 'mask', op: 'flip', inputs: ['coco:3'], args: { horizontal } },
    ],
    outputs: [{ name: 'images', from: 'mirrored' }],
  });
  await go('pipelines/objects/preview');
  await shows(t, '1 of 1');
  const outlineOf = async (name: string) => {
    const path = await page.getByRole('img', { name, exact: true }).locator('path').first().getAttribute('d');
    return path
      ?.match(/[\d.]+/g)
      ?.slice(0, 4)
      .map((each) => Math.round(Number(each)));
  };
  t.same(await outlineOf('coco:1 on pixels'), [32, 24, 160, 120]);
  t.same(await outlineOf('boxes on mirrored'), [160, 24, 288, 120]);
  t.equal(await page.getByRole('img', { name: /^(coco:3 on pixels|mask on mirrored)$/ }).count(), 2);
  await looksRight(t, 'annotations');
  await page.getByLabel('Draw boxes on').selectOption('pixels');
  await page.getByLabel('Format of boxes').selectOption('ltrb');
  t.same(await outlineOf('boxes on pixels'), [160, 24, 128, 96]);
});

t.test('revisions are compared and rolled back', async (t) => {
  const sized = (size: number, more: object = {}) =>
    chain([['decoders.image'], ['resize', { size: [size, size] }]], more);
  const { revision: first } = await put('rolling', sized(224));
  await put('rolling', sized(256, { description: MARKUP }));
  await go('pipelines/rolling/revisions');
  await follow(first.slice(0, 8));
  await shows(t, 'nodes.n2.args.size');
  t.same(await page.locator('ins').allInnerTexts(), ['[224, 224]']);
  t.match(await page.locator('del').allInnerTexts(), [/onerror/, '[256, 256]']);
  await press('Roll back…');
  await looksRight(t, 'revisions');
  t.not((await client.get('rolling')).revision, first, 'it asks first');
  await press('Roll back now');
  await shows(t, `Replaced by revision ${first.slice(0, 8)}`);
  t.equal((await client.get('rolling')).revision, first);
  await follow('Spec');
  await shows(t, '"batch_size"');
  await looksRight(t, 'spec');
});

t.test('live streams show their media, and a stream that fails says why', async (t) => {
  await put('street', example('camera'));
  await go('pipelines/street/performance');
  await shows(t, 'The pipeline is idle');
  t.equal(await page.getByRole('link', { name: 'Preview' }).count(), 0);
  let isOver = false;
  async function* camera() {
    for (; !isOver; await sleep(700)) yield clip('h264.ts');
  }
  const watching = (async () => {
    for await (const batch of client.live('street', camera())) void batch;
  })();
  await shows(t, 'The media sets the pace');
  t.match(await tile('Live streams'), /^Live streams\s+1\s+0 sources unreachable/);
  t.match(await tile('Frames decoded'), /^Frames decoded\s+[1-9]/);
  await looksRight(t, 'live');
  isOver = true;
  await watching;
  await t.rejects(client.live('street', [Buffer.from('no video')]).next());
  await shows(t, /The last error was invalid_media/);
});

t.test('a camera that cannot be reached is the headline', async (t) => {
  await put('gate', example('camera'));
  const leaving = new AbortController();
  const watching = (async () => {
    for await (const batch of client.live('gate', `${cameraUrl}/gate`, { signal: leaving.signal })) {
      void batch;
      isCameraOn = false;
    }
  })();
  await go('pipelines/gate');
  await shows(t, 'The server cannot reach 1 of 1 source,');
  await shows(t, 'Not timed');
  t.notMatch(await page.getByTitle('camera (inputs.video)').innerText(), '%', 'an untimed decoder has no share');
  await looksRight(t, 'unreachable');
  await go('');
  await page.getByRole('row', { name: /^gate.*failing/ }).waitFor();
  t.match((await call('GET', '/metrics')).bytes.toString(), /^headrace_live_sources_away{pipeline="gate"} 1$/m);
  leaving.abort();
  await t.rejects(watching);
});

t.test('a concatenated output leaves its node in its fused step', async (t) => {
  const { nodes } = chain([['cast', { dtype: 'float32' }], ['math.sqrt'], ['math.exp']]);
  const { plan } = await put('joined', { batch_size: 2, nodes, outputs: [{ name: 'out', from: 'n3', concat: true }] });
  const fused = plan.steps.find((step) => step.nodes.length > 1 && step.nodes.includes('n3'));
  await go('pipelines/joined?node=n3');
  await shows(t, `for ${fused?.nodes.join(' + ')} in one pass`);
});

t.test('a wide graph fits its frame', async (t) => {
  const turns = range(12).map((index) => ({ id: `turn${index}`, op: 'rotate', inputs: ['x'], args: { angle: index } }));
  await put('wide', {
    batch_size: 1,
    nodes: [...chain().nodes, ...turns],
    outputs: turns.map(({ id }) => ({ name: id, from: id })),
  });
  await go('pipelines/wide');
  await shows(t, 'turn11');
  const overflow = () =>
    page
      .locator('.graph-frame')
      .evaluate((frame: { scrollWidth: number; clientWidth: number }) => frame.scrollWidth - frame.clientWidth);
  await looksRight(t, 'wide');
  t.equal(await overflow(), 0);
  await press('Actual size');
  t.ok((await overflow()) > 1000);
});

/** Without a GPU, this makes the server's responses those of a server with one. */
async function feignGpu(): Promise<void> {
  const change = <T>(path: RegExp, edit: (body: T) => void) =>
    page.route(path, async (route) => {
      const json = (await (await route.fetch()).json()) as T;
      edit(json);
      await route.fulfill({ json });
    });
  const place = (steps: Pipeline['plan']['steps']) => {
    for (const step of steps.slice(1))
      Object.assign(step, { device: 'gpu' }, step.op === 'output' && { op: 'download' });
  };
  await change<Pipeline>(/pipelines\/classify$/, ({ plan }) => place(Object.assign(plan, { device: 'gpu' }).steps));
  await change<Stats>(/classify\/stats$/, ({ stages, gpus }) => {
    place(stages);
    gpus.push({ index: 0, compute: 0.5, decoders: 0 });
  });
  const device = { kind: 'device', gpu: 0 } as const;
  await change<MemoryReport>(/memory$/, ({ pools, gpus }) => {
    const sizes = { live_bytes: 0, cached_bytes: 2 ** 25, peak_bytes: 2 ** 25, limit_bytes: 2 ** 36 };
    pools.push({ kind: 'pinned', ...sizes }, { ...device, ...sizes });
    gpus.push({ index: 0, used_bytes: 2 ** 30, total_bytes: 2 ** 36 });
  });
  await change<HistoryView>(/memory\/history/, ({ pools, process: { rss_bytes: points } }) => {
    pools.push({ ...device, live_bytes: points.map(() => 2 ** 20), cached_bytes: points.map(() => 2 ** 25) });
  });
}

const hasGpu = (await client.ready()).gpus.length > 0;
t.test(
  `a GPU's plan and pools, ${hasGpu ? 'on a real one' : 'from edited responses, since there is none'}`,
  async (t) => {
    if (!hasGpu) await feignGpu();
    await call('POST', 'classify/run', photo);
    await go('pipelines/classify');
    await shows(t, 'download');
    t.same(await page.locator('.box.gpu b').allInnerTexts(), ['pixels', 'scaled', 'tensor']);
    await looksRight(t, 'gpu-plan');
    await follow('Performance');
    await shows(t, /% compute, .* video engines/);
    await follow('Memory');
    await shows(t, /GPU \d in use .* now, [\d.]+ [KM]iB at peak/);
    t.match(await region('Pools').innerText(), /host and pinned share a budget.*\bpinned\b.*GPU \d/s);
    await shows(t, /iB, all processes/);
    await looksRight(t, 'gpu-memory');
    await page.unrouteAll({ behavior: 'ignoreErrors' });
  },
);
