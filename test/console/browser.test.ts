// One tab in Chromium, from the first token to the last view. Each test goes on where the last one ended.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import t from 'tap';
import { encodeNpyHeader } from '../../src/frames/npy.js';
import type { MemoryView } from '../../src/memory/schemas.js';
import { chain, png } from '../support/inputs.js';
import { dataFolder, readerSpec } from '../support/readers.js';
import { Service, until } from '../support/service.js';
import { PREFIX } from './proxy.js';
import { MARKUP, MARKUP_SHOWN, NARROW, openConsole } from './tab.js';

const ESCAPES = '\x1b[31m\x9b<b>';
const ESCAPES_SHOWN = '\\u001b[31m\\u009b<b>';

const state = t.testdir({ pipelines: {} });
writeFileSync(join(state, 'pipelines', 'broken.json'), '<b>');
const data = dataFolder(t);
const tokens = { 'api-tokens': 'api-secret', 'admin-tokens': 'admin-secret' };
const flags = {
  ...tokens,
  'state-dir': state,
  'data-roots': data.root,
  'idle-release-seconds': '2',
  'log-level': 'silent',
};
const service = await Service.start(t, flags);
const call = (method: string, path: string, body?: object) =>
  service.request(method, path, body, { authorization: 'Bearer admin-secret' });
const tab = await openConsole(t, service.port, { viewport: NARROW });
const { page, faults, proxy, go, region, choose, giveToken, shows } = tab;

t.test('the page needs no token, has a strict policy, and is fetched once', async (t) => {
  const { status, headers } = await service.get('/');
  t.same([status, headers.get('content-encoding')], [200, 'gzip']);
  t.match(headers.get('content-security-policy'), /^default-src 'none'; script-src 'sha256-/);
  t.notMatch(headers.get('content-security-policy'), /unsafe|\*/);
  t.equal((await service.request('GET', '/', undefined, { 'if-none-match': headers.get('etag') ?? '' })).status, 304);
});

t.test('it asks for a token, and then lists what there is', async (t) => {
  await go('');
  await shows(t, 'This server needs a token');
  await giveToken('wrong');
  await shows(t, 'does not know that token');
  await giveToken('api-secret');
  await shows(t, 'No pipelines yet');
  t.match(await region('Stored, but not loaded').innerText(), 'broken');

  const spec = chain([['decoders.image'], ['crop', { crop: [16, 24] }], ['flip']]);
  const nodes = [
    ...spec.nodes,
    { id: MARKUP, op: 'shapes', inputs: ['n3'] },
    { id: 'constructor', op: 'random.uniform' },
  ];
  await call('PUT', 'demo', { ...spec, nodes, outputs: [...spec.outputs, { name: MARKUP, from: MARKUP }] });
  await shows(t, '6 nodes · takes x');
  await page.getByRole('link', { name: 'demo' }).press('Enter');
});

t.test('the graph, a node and the spec', async (t) => {
  await shows(t, MARKUP_SHOWN);
  t.same(await page.locator('.box.unused b').allInnerTexts(), ['constructor']);
  await page.getByTitle('n2 (crop)').press('Enter');
  await page.reload();
  await shows(t, '[16, 24]');
  t.equal(await page.locator('.fused').count(), 1);
  await page.getByRole('link', { name: 'Spec' }).click();
  await shows(t, '"batch_size"');
  const lines = await page.locator('.code div').allTextContents();
  const {
    revision: _revision,
    state: _state,
    inputs: _inputs,
    plan: _plan,
    ...stored
  } = (await call('GET', 'demo')).json;
  t.same(JSON.parse(lines.join('')), stored);
});

t.test('a file that is chosen or dropped goes through each node', async (t) => {
  await go('pipelines/demo/preview');
  await choose('x', `${ESCAPES}.png`, png(40, 30, 77));
  await shows(t, 'uint8 [16, 24, 3] HWC');
  await shows(t, ESCAPES_SHOWN);
  t.same(
    await page.evaluate('Promise.all([...document.images].map((i) => i.decode().then(() => i.naturalWidth)))'),
    [40, 24, 24],
  );
  t.match(await region(MARKUP_SHOWN).innerText(), /16\s+24\s+3/);
  await page.evaluate(`{
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File(['no image'], 'notes.txt'));
    document.querySelector('.drop').dispatchEvent(new DragEvent('drop', { dataTransfer, bubbles: true }));
  }`);
  await shows(t, 'It did not run, since n1 failed.');
  t.match(await region('n1').innerText(), 'Unsupported image');
});

t.test("several inputs, a sequence's frames, and a reader's samples", async (t) => {
  const nodes = ['x', MARKUP].map((id) => ({ id, op: 'external_source', args: { layout: 'FHWC' } }));
  await call('PUT', 'pair', { ...chain(), nodes });
  await go('pipelines/pair/preview');
  await choose('x', 'clip.npy', Buffer.concat([encodeNpyHeader('uint8', [2, 1, 1, 1]), Buffer.of(0, 255)]));
  await choose(MARKUP_SHOWN, 'wrong.png', png(1, 1, 0));
  await shows(t, /node `<img src="x".*declared with 4 axes/);
  const frame = page.getByRole('button', { name: 'Frame 1' });
  await frame.click();
  t.equal(await page.getByAltText('Output of x').getAttribute('src'), await frame.locator('img').getAttribute('src'));

  for (const name of ['0.png', `${ESCAPES}.png`]) data.write(`files/a/${name}`);
  await call('PUT', 'files', readerSpec('file', { file_root: 'files' }));
  await go('pipelines/files/preview');
  await shows(t, ESCAPES_SHOWN);
  await page.getByRole('button', { name: 'Next sample' }).click();
  await shows(t, 'a/0.png');
  await call('DELETE', 'files');
  await shows(t, 'files was deleted');
});

t.test('live figures, through a replacement and an outage', async (t) => {
  await go('pipelines/demo/performance');
  await shows(t, 'The pipeline is idle');
  await call('POST', 'demo/run', png(40, 30, 1));
  await shows(t, 'The sender is the bottleneck');
  t.match(await page.getByRole('group', { name: 'Median latency' }).innerText(), /\d [mµ]?s/);
  t.equal(await page.locator('canvas').count(), 3);
  await call('PUT', 'demo', chain([['flip'], ['cast', { dtype: 'float16' }]]));
  await shows(t, 'Replaced by revision');
  await shows(t, 'flip+cast');
  proxy.isDown = true;
  await shows(t, 'The server is unreachable');
  proxy.isDown = false;
  await page.getByRole('alert').waitFor({ state: 'detached' });
  await page.getByRole('link', { name: 'Overview' }).click();
  await shows(t, /^fused/);
});

t.test('memory needs an admin token, and watching it does not keep it', async (t) => {
  await go('memory');
  await shows(t, 'Memory needs an admin token');
  await giveToken('admin-secret');
  await shows(t, 'Too early to tell');
  const cached = async () => ((await call('GET', '/v1/admin/memory')).json as MemoryView).pools[0]?.cached_bytes;
  const fill = () =>
    call('POST', 'demo/run', Buffer.concat([encodeNpyHeader('uint8', [1024, 1024, 3]), Buffer.alloc(3 << 20)]));
  await fill();
  t.not(await cached(), 0);
  await until('the idle release has come', async () => (await cached()) === 0);
  await fill();
  await page.getByRole('button', { name: 'Release unused' }).click();
  await shows(t, /MiB went back to the system/);
  await call('POST', 'demo/inputs/x', png(8, 8, 0));
  await region('Owners').getByRole('link', { name: 'demo' }).waitFor();
  t.match(await region('In use, by pipeline').innerText(), 'demo');
});

t.test('a leak is explained, wide and in the dark', async (t) => {
  const orphan = {
    pipeline: 'gone',
    node: MARKUP,
    operator: '',
    purpose: ESCAPES,
    kind: 'host',
    blocks: 1,
    bytes: 2048,
    age_seconds: 5,
  };
  const trend = { name: 'rss', verdict: 'leaking', bytes_per_iteration: 100, seconds_until_limit: 7200 };
  await page.route('**/leaks', (route) =>
    route.fulfill({ json: { verdict: 'leaking', orphans: [orphan], trends: [trend] } }),
  );
  await shows(t, '2 KiB outlived their owners. rss grows by 100 B a call, and reaches its limit in 2 h.');
  await page.setViewportSize({ width: 1400, height: 700 });
  await page.emulateMedia({ colorScheme: 'dark' });
  await shows(t, MARKUP_SHOWN);
  t.match(await page.evaluate('getComputedStyle(document.body).backgroundColor'), /^rgb\(\d\d?, \d\d?, \d\d?\)$/);
});

t.test('a hidden tab asks for nothing', async (t) => {
  const setHidden = (value: boolean) =>
    page.evaluate(`Object.defineProperty(document, 'hidden', { value: ${value}, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'))`);
  await setHidden(true);
  // Longer than a poll's pause. One that was under way may end first.
  await until(
    'the requests stop',
    async () => proxy.urls.length === (await setTimeout(2500).then(() => proxy.urls.length)),
  );
  const { length } = proxy.urls;
  await setHidden(false);
  await t.resolves(until('it asks again', () => proxy.urls.length > length));
});

t.test('the operators and their arguments', async (t) => {
  await page.getByRole('link', { name: 'Operators', exact: true }).click();
  await page.getByRole('link', { name: 'crop', exact: true }).click();
  await shows(t, 'crop_pos_x');
  t.match(await page.getByRole('row', { name: /^crop_pos_x/ }).innerText(), /float from 0 up to 1; per sample\s+0\.5/);
});

t.test('the token stays in the tab, and every request under the prefix', async (t) => {
  t.same(await page.evaluate('[localStorage.length, document.cookie, sessionStorage.length]'), [0, '', 1]);
  t.same(
    proxy.urls.filter((url) => url.includes('secret') || !url.startsWith(PREFIX)),
    [],
  );
  await page.getByRole('button', { name: 'Forget token' }).click();
  await shows(t, 'This server needs a token');
  t.equal(await page.evaluate('sessionStorage.length'), 0);
});

t.test("the routes' page needs no token, and tries a route under the prefix", async (t) => {
  await page.getByRole('link', { name: 'API', exact: true }).click();
  await page.locator('#operations-default-getHealth').getByText('Liveness').click({ noWaitAfter: true });
  await page.getByRole('button', { name: 'Try it out' }).click();
  const answered = page.waitForResponse(`${proxy.origin}${PREFIX}/healthz`);
  await page.getByRole('button', { name: 'Execute' }).click();
  t.same([(await answered).status(), faults, proxy.urls.filter((url) => !url.startsWith(PREFIX))], [200, [], []]);
});
