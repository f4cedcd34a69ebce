// The sources here are mocks. test/deep/live-camera.test.ts has a real RTSP server.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import type { RequestListener } from 'node:http';
import { createServer } from 'node:net';
import t from 'tap';
import { Client } from '#client';
import { loadSettings } from '../../src/settings.js';
import { collect, mockServer, relayTo } from '../clients/typescript/rig.js';
import { FRAMES } from '../support/clip-recipes.js';
import { clip, withoutFfmpeg } from '../support/clips.js';
import { listen } from '../support/loopback.js';
import { mutantsOf } from '../support/mutants.js';
import { range } from '../support/readers.js';
import { Service } from '../support/service.js';
import { followOn, liveSpec, numbersOf, openLive, refusalOf, rises, SMALL } from './rig.js';

const skip = await withoutFfmpeg();
const SECRET = 'hunter2';
const login = { user: 'admin', pass: `${SECRET}@#!` };
const ADMIN = `admin:${encodeURIComponent(login.pass)}`;

let answer: RequestListener = (_request, response) => response.end();
const web = await mockServer(t, (request, response) => answer(request, response));
let rtspReplies: Buffer = Buffer.alloc(0);
const parrot = createServer((socket) =>
  socket
    .on('error', () => undefined)
    .end(rtspReplies)
    .resume(),
);
const rtsp = `127.0.0.1:${await listen(parrot)}`;
t.teardown(() => void parrot.close());

const roots = `rtsp://${rtsp},http://${web}/cams`;
const log: string[] = [];
const flags = { 'data-roots': roots, 'log-level': 'debug', 'storage-tries': '2', 'stall-seconds': '2' };
const service = await Service.start(t, flags, { write: (line) => log.push(line) });
const client = new Client(`127.0.0.1:${service.port}`);
await service.put('live', liveSpec('inputs.video', SMALL));

async function loggedRefusalOf(source: string) {
  const refusal = await refusalOf(service, source);
  log.push(JSON.stringify(refusal));
  return refusal;
}

t.test('a wrong password, a missing stream and a source outside the roots are refused', { skip }, async (t) => {
  rtspReplies = Buffer.from('RTSP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="r"\r\n\r\n'.repeat(2));
  const wrong = await loggedRefusalOf(`rtsp://admin:${SECRET}@${rtsp}/a`);
  rtspReplies = Buffer.from(`RTSP/1.0 404 No ${SECRET}\r\n\r\n`);
  const missing = await loggedRefusalOf(`rtsp://${ADMIN}@${rtsp}/password=${SECRET}?pwd=${SECRET}`);
  t.match(wrong, { code: 'source_refused', detail: /401.*password/, close: 1008 });
  t.match(missing, { code: 'source_unreachable', detail: /2 tries/, close: 1013 });
  const asked: unknown[] = [];
  answer = ({ url }, response) => response.end(String(asked.push(url)));
  const outside = ['/', '/cams2/a', '/cams/../a', '/cams/%2e%2e/a', '/cams/..%2fa'].map(
    (path) => `http://${ADMIN}@${web}${path}`,
  );
  for (const source of [
    ...outside,
    `rtsp://admin:1/${SECRET}@${rtsp}/a`,
    `rtsp://admin:${SECRET}#@${rtsp}/a`,
    '/tmp',
    '',
  ]) {
    const { json } = await service.get(`live/stream?${new URLSearchParams({ source }).toString()}`);
    t.match(json, { code: 'invalid_parameter', detail: /^"source"/ });
    log.push(JSON.stringify(json));
  }
  await t.rejects(client.live('live', outside[0] as string).next(), { code: 'invalid_parameter' });
  t.same(asked, []);
  log.push((await service.get(`live/streams?source=${SECRET}`)).bytes.toString());
  assert.throws(
    () => loadSettings({ HEADRACE_DATA_ROOTS: `rtsp://admin:${SECRET}@${rtsp}` }),
    ({ message }: Error) => log.push(message) > 0,
  );
});

t.test('an HTTP stream is fetched again after an end, a cut and a silence', { skip }, async (t) => {
  const md5 = (text: string) => createHash('md5').update(text).digest('hex');
  let served = 0;
  answer = ({ url, headers: { authorization = '' } }, response) => {
    if (url === '/cams/old') return void response.writeHead(302, { location: '/cams/a?x=1' }).end();
    const field = (name: string) => new RegExp(`\\b${name}="?([^",]*)`).exec(authorization)?.[1];
    const proof = md5(
      [md5(`admin:r:${login.pass}`), 'n', field('nc'), field('cnonce'), 'auth', md5(`GET:${url}`)].join(':'),
    );
    if (field('response') !== proof)
      return void response
        .writeHead(401, { 'www-authenticate': 'Basic realm="r", Digest realm="r", nonce="n", qop="auth"' })
        .end();
    const then = [() => response.end(), () => response.socket?.end()][served++];
    response.write(clip('no-b.flv'), then);
  };
  const live = await openLive(service, { source: `http://${ADMIN}@${web}/cams/old`, late: 'wait' });
  await live.until(() => live.heard.samples.length === 4 * FRAMES);
  const { samples, times, reconnects } = await live.finish();
  t.same(
    [await numbersOf(service, samples, 'no-b.flv'), rises(times), reconnects],
    [followOn(range(4 * FRAMES)), true, 3],
  );
  live.socket.close();
});

t.test('a file ends its media, and Motion JPEG takes its times from its arrival', { skip }, async (t) => {
  answer = ({ headers }, response) =>
    headers.authorization === `Basic ${btoa(`admin:${login.pass}`)}`
      ? response.end(clip('h264.ts'))
      : response.writeHead(401, { 'www-authenticate': 'Basic realm="r"' }).end();
  const batches = await collect(client.live('live', `http://${ADMIN}@${web}/cams/a.ts`, { late: 'wait' }));
  t.same(
    await numbersOf(
      service,
      batches.flatMap((batch) => batch.samples('out')),
      'h264.ts',
    ),
    range(FRAMES),
  );

  const parts = clip('camera.mjpg');
  const second = parts.indexOf('--ffmpeg', 20);
  let sendRest: () => unknown = () => undefined;
  answer = (_request, response) => {
    response
      .writeHead(200, { 'content-type': 'multipart/x-mixed-replace; boundary=ffmpeg' })
      .write(parts.subarray(0, second));
    sendRest = () => response.write(parts.subarray(second));
  };
  const live = await openLive(service, { source: `http://${web}/cams/b` });
  await live.hear();
  setTimeout(sendRest, 300);
  await live.hear();
  t.ok((live.heard.times[1] ?? 0) > 0.25);
  live.socket.close();
});

t.test('a page, a playlist and a redirect out of the roots are refused', { skip }, async (t) => {
  const cases: [RequestListener, RegExp][] = [
    [(_, response) => response.writeHead(200, { 'content-type': 'text/html' }).end(), /web page/],
    [(_, response) => response.end('#EXTM3U\n#EXT-X-VERSION:3\n'), /playlist/],
    [(_, response) => response.writeHead(302, { location: `/other?${SECRET}` }).end(), /outside HEADRACE_DATA_ROOTS/],
  ];
  for (const [listener, detail] of cases) {
    answer = listener;
    t.match(await loggedRefusalOf(`http://${ADMIN}@${web}/cams/${SECRET}`), { detail, close: 1008 });
  }
});

t.test('truncated and mutated RTSP is never the fault of the server', { skip }, async (t) => {
  const sdp = 'v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=fmtp:96 packetization-mode=1\r\n';
  const replies = ['\r\n', `Content-Length: ${sdp.length}\r\n\r\n${sdp}`, 'Session: 1\r\n\r\n', '\r\n'];
  const units = clip('no-b.h264')
    .toString('latin1')
    .replaceAll('\0\0\0\x01', '\0\0\x01')
    .split('\0\0\x01')
    .slice(1, 10);
  const packets = units.map((unit, index) => {
    const packet = Buffer.from(`$${'\0'.repeat(15)}${unit}`, 'latin1');
    for (const [at, value] of [
      [2, unit.length + 12],
      [4, 0x80e0],
      [6, index],
      [10, 3600 * index],
    ] as const)
      packet.writeUInt16BE(value, at);
    return packet;
  });
  const whole = Buffer.concat([...replies.map((rest) => Buffer.from(`RTSP/1.0 200 OK\r\n${rest}`)), ...packets]);
  for (const bytes of [whole, ...mutantsOf(whole, 1)]) {
    rtspReplies = bytes;
    const live = await openLive(service, { source: `rtsp://${rtsp}/a` });
    await live.hear();
    const { errors, samples } = live.heard;
    assert.match(errors[0]?.code ?? 'source_', bytes === whole ? /^source_$/ : /^(source_|invalid_media|too_large)/);
    if (bytes === whole) t.same(await numbersOf(service, samples.slice(0, 1), 'no-b.h264'), [0]);
    live.socket.close();
  }
});

t.test(
  'the client sends bytes, holds the server back, and follows a source over a lost connection',
  { skip },
  async (t) => {
    const bytes = clip('h264.ts');
    for (const media of [bytes, new Blob([new Uint8Array(bytes)]), [bytes.subarray(0, 99), bytes.subarray(99)]]) {
      const batches = await collect(client.live('live', media), () => new Promise((resolve) => setTimeout(resolve, 2)));
      t.same(
        await numbersOf(
          service,
          batches.flatMap((batch) => batch.samples('out')),
          'h264.ts',
        ),
        range(FRAMES),
      );
    }
    function* broken() {
      yield bytes;
      throw new Error('unplugged');
    }
    await t.rejects(collect(client.live('live', broken())), { message: 'unplugged' });
    await t.rejects(collect(client.live('live', Buffer.from('no video'))), { code: 'invalid_media' });

    const relay = await relayTo(t, service.port);
    const starts: number[] = [];
    answer = (_request, response) => response.write(clip('no-b.flv').subarray(0, 5000));
    for await (const batch of new Client(relay.url).live('live', `http://${web}/cams/a`)) {
      const [time] = batch.samples('seconds', 'float64')[0]?.data ?? [];
      if (time === 0 && starts.push(time) === 2) break;
      if (time === 0) relay.cut();
    }
    t.equal(starts.length, 2);
  },
);

t.test('no password has reached the log, an error, the stats or the metrics', { skip }, async (t) => {
  for (const path of ['live/stats', '/metrics', '/v1/admin/memory'])
    log.push((await service.get(path)).bytes.toString());
  t.match(log.join(), /A stream opened/);
  t.same(
    log.filter((line) => line.includes(SECRET)),
    [],
  );
  await service.drains(t);
});
