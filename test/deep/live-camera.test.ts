// A real RTSP server, MediaMTX, on loopback.
import t from 'tap';
import { type Batch, Client, type Stats } from '#client';
import { followOn, liveSpec, numbersOf, openLive, refusalOf, rises, SMALL } from '../live/rig.js';
import { rtspCamera, withoutCamera } from '../support/camera.js';
import { clip, withoutFfmpeg } from '../support/clips.js';
import { spawnServer } from '../support/process.js';
import { dataFolder } from '../support/readers.js';
import { Service, until } from '../support/service.js';

const skip = (await withoutFfmpeg()) || withoutCamera;
const SECRET = 'hunter2';
const login = { user: 'admin', pass: `${SECRET}@#!` };
const ADMIN = `admin:${encodeURIComponent(login.pass)}`;

const { root, write } = dataFolder(t);
const played = skip
  ? []
  : (['audio-first.mp4', 'hevc.mp4', 'vp9.webm'] as const).map((name) => (write(name, clip(name)), name));
const camera = await rtspCamera(t, root, played, login);
if (!skip) await camera.start();

const rtsp = `127.0.0.1:${camera.port}`;
const roots = `rtsp://${rtsp},rtsps://127.0.0.1:${camera.securePort}`;
const log: string[] = [];
const flags = { 'data-roots': roots, 'log-level': 'debug' };
const service = await Service.start(t, flags, { write: (line) => log.push(line) });
const client = new Client(`127.0.0.1:${service.port}`);
await service.put('live', liveSpec('inputs.video', SMALL));
const stats = async () => ((await service.get('live/stats')).json as Required<Stats>).live;

/** The first batches, once the camera's streams are there. */
async function firstBatches(name: string, url: string, count: number, from = client): Promise<Batch[]> {
  const batches: Batch[] = [];
  for await (const batch of from.live(name, url, { late: 'wait' })) if (batches.push(batch) === count) break;
  return batches;
}

t.test('an RTSP camera gives its frames and its sound', { skip }, async (t) => {
  await service.put('sound', liveSpec('inputs.audio', { window_seconds: 0.25, downmix: true }));
  const [h264, hevc, vp9, sound] = await Promise.all([
    firstBatches('live', `rtsp://${ADMIN}@${rtsp}/audio-first.mp4`, 10),
    firstBatches('live', `rtsp://${ADMIN}@${rtsp}/hevc.mp4`, 10),
    firstBatches('live', `rtsp://${ADMIN}@${rtsp}/vp9.webm`, 10),
    firstBatches('sound', `rtsp://${ADMIN}@${rtsp}/audio-first.mp4`, 2),
  ]);
  for (const [batches, name] of [
    [h264, 'h264.mp4'],
    [hevc, 'hevc.mp4'],
    [vp9, 'vp9.webm'],
  ] as const) {
    const numbers = await numbersOf(
      service,
      batches.flatMap((batch) => batch.samples('out')),
      name,
    );
    t.same([numbers, (numbers[0] ?? NaN) % 12], [followOn(numbers), 0], name);
  }
  const [window] = sound[1]?.samples('out', 'float32') ?? [];
  t.same([window?.shape, Math.max(...(window?.data ?? [])) > 0.05], [[2000], true]);
});

t.test('a camera that stops and starts again is followed, and time goes on', { skip }, async (t) => {
  const live = await openLive(service, { source: `rtsp://${ADMIN}@${rtsp}/audio-first.mp4` });
  const { heard } = live;
  await live.until(() => heard.samples.length > 0);
  await camera.stop();
  await until('the stats show it', async () => (await stats()).sources_away === 1);
  await camera.start();
  await live.until(() => heard.reconnects > 0);
  const before = heard.samples.length;
  await live.until(() => heard.samples.length > before + 3);
  await live.finish();
  t.same([heard.errors, rises(heard.times)], [[], true]);
  t.notOk((await numbersOf(service, heard.samples, 'h264.mp4')).includes(-1), 'every frame is right');
  t.match(await stats(), { sources_away: 0, reconnects: heard.reconnects });
  live.socket.close();
});

t.test('RTSPS takes only a certificate that is trusted', { skip }, async (t) => {
  const source = `rtsps://${ADMIN}@127.0.0.1:${camera.securePort}/hevc.mp4`;
  t.match(await refusalOf(service, source), { code: 'source_refused', detail: /certificate/ });
  const env = { NODE_EXTRA_CA_CERTS: camera.certificate, HEADRACE_DATA_ROOTS: roots, HEADRACE_STATE_DIR: t.testdir() };
  const trusting = await spawnServer(t, env);
  await trusting.request('PUT', 'live', liveSpec('inputs.video', SMALL));
  const [batch] = await firstBatches('live', source, 1, new Client(trusting.address));
  t.notOk((await numbersOf(service, batch?.samples('out') ?? [], 'hevc.mp4')).includes(-1));
});

t.test('a wrong password is refused, and none has reached the log', { skip }, async (t) => {
  const refusal = await refusalOf(service, `rtsp://admin:${SECRET}@${rtsp}/hevc.mp4`);
  t.match(refusal, { code: 'source_refused', detail: /401.*password/, close: 1008 });
  t.match(log.join(), /A stream opened/);
  t.notMatch(JSON.stringify([log, refusal]), SECRET);
  await service.drains(t);
});
