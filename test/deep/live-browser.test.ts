// Chromium's MediaRecorder, through the TypeScript client. With HEADRACE_TEST_RECORD=1 it also writes the fixtures.
import { writeFileSync } from 'node:fs';
import t from 'tap';
import { mockServer } from '../clients/typescript/rig.js';
import { liveSpec } from '../live/rig.js';
import { pageWithClient } from '../support/browser.js';
import { Service } from '../support/service.js';

const TYPES = {
  'vp8.webm': 'video/webm;codecs=vp8,opus',
  'vp9.webm': 'video/webm;codecs=vp9',
  'av1.webm': 'video/webm;codecs=av1',
  'h264.mkv': 'video/x-matroska;codecs=avc1',
  'h264.mp4': 'video/mp4;codecs=avc1',
  'vp9.mp4': 'video/mp4;codecs=vp9,opus',
  'opus.webm': 'audio/webm;codecs=opus',
  'opus.mp4': 'audio/mp4',
};

const site = `http://${await mockServer(t, (_request, response) => response.end())}`;
const service = await Service.start(t, { 'allowed-origins': site });
await service.put('video', liveSpec('inputs.video'));
await service.put('audio', liveSpec('inputs.audio', { window_seconds: 0.1, downmix: true }));
const url = `http://127.0.0.1:${service.port}`;
const { page, faults } = await pageWithClient(t, site, url);
// Sound needs a gesture.
await page.mouse.click(1, 1);

/** Records an orange canvas and a tone, until the server has answered enough of them. */
const RECORD = `async (url, mimeType) => {
  if (!MediaRecorder.isTypeSupported(mimeType)) return undefined;
  const canvas = Object.assign(document.createElement('canvas'), { width: 128, height: 96 });
  const painter = setInterval(() => {
    const context = Object.assign(canvas.getContext('2d'), { fillStyle: 'rgb(200 100 50)' });
    context.fillRect(0, 0, 128, 96);
    context.clearRect(performance.now() % 100, 80, 8, 8);
  }, 50);
  const audio = new AudioContext();
  const [tone, microphone] = [audio.createOscillator(), audio.createMediaStreamDestination()];
  tone.connect(microphone);
  tone.start();
  const kind = mimeType.slice(0, 5);
  const tracks = [
    ...(kind === 'video' ? canvas.captureStream().getTracks() : []),
    ...(/audio|opus/.test(mimeType) ? microphone.stream.getTracks() : []),
  ];
  const options = { mimeType, videoKeyFrameIntervalDuration: 300, audioBitsPerSecond: 16_000 };
  const recorder = new MediaRecorder(new MediaStream(tracks), options);
  const chunks = [];
  const media = new ReadableStream({
    start(controller) {
      recorder.ondataavailable = ({ data }) => controller.enqueue(chunks[chunks.push(data) - 1]);
      recorder.onstop = () => controller.close();
    },
  });
  recorder.start(100);

  let [count, sample] = [0, []];
  for await (const batch of new headrace.Client(url).live(kind, media)) {
    if (count < 8) sample = Array.from(batch.samples('out').at(-1).data);
    if ((count += batch.size) >= 8 && recorder.state === 'recording') recorder.stop();
  }
  clearInterval(painter);
  await audio.close();
  const bytes = [...new Uint8Array(await new Blob(chunks).arrayBuffer())];
  return { bytes, values: kind === 'video' ? sample.slice(0, 3) : [200 * Math.max(...sample)] };
}`;

for (const [name, mimeType] of Object.entries(TYPES)) {
  await t.test(`${mimeType} is answered while it is being recorded`, async (t) => {
    const heard = await page.evaluate<{ bytes: number[]; values: number[] } | undefined>(
      `(${RECORD})('${url}', '${mimeType}')`,
    );
    if (!heard) return void t.pass('it plays', { skip: 'this Chromium does not record it' });
    const isNear = (value: number, at: number) => Math.abs(value - 200 / 2 ** at) < 25;
    t.ok(heard.values.length > 0 && heard.values.every(isNear), heard.values.join());
    if (process.env.HEADRACE_TEST_RECORD)
      writeFileSync(`test/fixtures/media-recorder/${name}`, Buffer.from(heard.bytes));
  });
}
t.same(faults, []);
