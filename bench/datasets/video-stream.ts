import { atMost, type Finding } from '../support/findings.js';
import type { Server } from '../support/server.js';
import type { Spec } from '../support/spec.js';
import { readBatches } from '../transports/reader-stream.js';
import { secondsSince } from './case.js';
import { describeLoad, watchLoad } from './gpu-load.js';
import type { Settings } from './settings.js';
import { Tally } from './tally.js';
import { countWrongLabels, parseKey, SEQUENCE_FRAMES, videoSlots } from './video-data.js';

const WARM_UP_SECONDS = 1.5;

type Depth = Settings['depths'][number];

export const videoSeconds = (settings: Settings) => Math.max(5, settings.seconds);

/** Slots go back at once, so no batches are saved up before the clock starts. It starts and stops at a batch. */
async function readSteadily(server: Server, spec: Spec, slots: number, sequencesInAClip: number, settings: Settings) {
  const tally = new Tally(settings.clips * sequencesInAClip);
  const options = { query: { epochs: 0 }, credit: slots, slots: videoSlots(spec, settings) };
  let [firstArrived, batches, frames, wrongLabels] = [NaN, 0, 0, 0];
  // The clock does not wait for these, and a failure shows as NaN.
  const stats = () => server.stats(spec).catch(() => undefined);
  const mark = () => ({ time: performance.now(), frames, cpuSeconds: server.cpuSeconds(), stats: stats() });
  let start: ReturnType<typeof mark> | undefined;

  for await (const batch of readBatches(server.origin, spec, options)) {
    if (batches++ === 0) firstArrived = performance.now();
    frames += batch.keys.length * SEQUENCE_FRAMES;
    const ids = batch.keys.map(parseKey).map(({ clip, sequence }) => clip * sequencesInAClip + sequence);
    tally.add(batch.epoch, ids);
    if (batches > 2 * slots && secondsSince(firstArrived) > WARM_UP_SECONDS) start ??= mark();
    const end = start && secondsSince(start.time) >= videoSeconds(settings) ? mark() : undefined;
    // Reading a CUDA slot takes a process, so there only the last batch is looked at.
    await end?.stats;
    if (end ?? settings.device === 'cpu') wrongLabels += countWrongLabels(batch);
    if (start && end) return { start, end, wrongLabels, wrongKeys: tally.faults(batch.epoch) };
  }
  throw new Error('an endless stream ended');
}

/** Makes the pipeline, which it leaves in place, and reads one stream as fast as it comes. The rate is in frames/s. */
export async function timeVideoStream(server: Server, spec: Spec, { depth, slots }: Depth, settings: Settings) {
  const began = performance.now();
  await server.put({ ...spec, prefetch_queue_depth: depth });
  const { files, samples } = await server.index(spec);
  const indexSeconds = secondsSince(began);

  const reading = readSteadily(server, spec, slots, samples / files, settings);
  const { result, loadsIn } = await watchLoad(server, spec, reading);
  const { start, end } = result;
  const [seconds, frames] = [(end.time - start.time) / 1000, end.frames - start.frames];
  const [before, after] = [(await start.stats)?.reader, (await end.stats)?.reader];
  const decodedOn = (device: 'gpu' | 'cpu') =>
    (after?.decoded_frames[device] ?? NaN) - (before?.decoded_frames[device] ?? NaN);
  const rate = frames / seconds;
  const findings: Finding[] = [
    { what: `ours, one stream, depth=${depth} slots=${slots}, frames/s`, value: rate },
    { what: `  seconds to PUT and index ${files} files beforehand`, value: indexSeconds },
    { what: "  the server's cores", value: (end.cpuSeconds - start.cpuSeconds) / seconds },
    { what: '  frames decoded', value: `gpu ${decodedOn('gpu')}, cpu ${decodedOn('cpu')}` },
    { what: '  decoded for each delivered', value: (decodedOn('gpu') + decodedOn('cpu')) / frames },
    describeLoad(loadsIn((performance.timeOrigin + start.time) / 1000, seconds)),
    { what: '  reader, with the warm-up', value: JSON.stringify(after) },
    atMost('  keys missed or repeated in an epoch', result.wrongKeys, 0),
    atMost('  wrong labels', result.wrongLabels, 0),
  ];
  return { rate, findings };
}
