import { atLeast, atMost, type Finding } from '../support/findings.js';
import type { Server } from '../support/server.js';
import type { Spec } from '../support/spec.js';
import { readBatches } from '../transports/reader-stream.js';
import { secondsSince } from './case.js';
import type { Settings } from './settings.js';
import { Tally } from './tally.js';
import type { Consumer } from './train.js';
import { countWrongLabels, idOf } from './train-data.js';
import { checkPixels } from './train-pixels.js';

/** 3×224×224 in float16, and room for a label and for alignment. */
const SAMPLE_BYTES = 3 * 224 * 224 * 2 + 1024;

export function slotsFor(spec: Spec, { device, daliPython }: Settings, sampleBytes = SAMPLE_BYTES) {
  return {
    bytes: spec.batch_size * sampleBytes,
    memory: device === 'gpu' ? 'cuda' : 'shared',
    python: daliPython,
  } as const;
}

/**
 * Reads endless streams, one for each shard. The clock starts once each has finished an epoch, and stops at the first
 * batch after the time is up. Slots go back at once, so no batches are saved up before it starts.
 */
async function timeStreams(server: Server, spec: Spec, streams: number, credit: number, settings: Settings) {
  const tally = new Tally(settings.files);
  const epochs = Array.from({ length: streams }, () => 0);
  let start: { time: number; cpuSeconds: number } | undefined;
  let timing: { rate: number; cores: number } | undefined;
  let [samples, wrongLabels] = [0, 0];

  const clock = (arrived: number) => {
    if (!start) {
      if (Math.min(...epochs) > 0) start = { time: performance.now(), cpuSeconds: server.cpuSeconds() };
      return;
    }
    samples += arrived;
    const seconds = secondsSince(start.time);
    if (seconds < settings.seconds) return;
    timing ??= { rate: samples / seconds, cores: (server.cpuSeconds() - start.cpuSeconds) / seconds };
  };
  const read = async (shard: number) => {
    const query = { epochs: 0, shard_id: shard, num_shards: streams };
    for await (const batch of readBatches(server.origin, spec, { query, credit, slots: slotsFor(spec, settings) })) {
      epochs[shard] = batch.epoch;
      tally.add(batch.epoch, batch.keys.map(idOf));
      clock(batch.keys.length);
      // Reading a CUDA slot takes a process, so there only the first stream's last batch is looked at.
      if (settings.device === 'cpu' || (timing && shard === 0)) wrongLabels += countWrongLabels(batch);
      if (timing) return;
    }
  };

  await server.put(spec);
  await Promise.all(epochs.map((_, shard) => read(shard)));
  if (!timing) throw new Error('an endless stream ended');
  const { reader } = await server.stats(spec);
  await server.destroy(spec);
  return { ...timing, reader, wrongLabels, wrongKeys: tally.faults(Math.min(...epochs)) };
}

async function compareRates(server: Server, spec: Spec, settings: Settings, daliRate: number): Promise<Finding[]> {
  const runs = [];
  for (const streams of settings.streams) {
    for (const { depth, slots } of settings.depths) {
      const run = await timeStreams(server, { ...spec, prefetch_queue_depth: depth }, streams, slots, settings);
      runs.push({ ...run, streams, name: `streams=${streams} depth=${depth} slots=${slots}` });
    }
  }
  const single = runs.filter(({ streams }) => streams === 1).map(({ rate }) => rate / daliRate);
  const [what, value] = ['one stream at its best, times DALI at its best', Math.max(...single)];
  return [
    ...runs.flatMap(({ name, rate, cores, reader }) => [
      { what: `${name} (${cores.toFixed(1)} cores; ${(rate / daliRate).toFixed(2)}× DALI), images/s`, value: rate },
      { what: '  reader, with the warm-up', value: JSON.stringify(reader) },
    ]),
    ...(single.length === 0 ? [] : [settings.device === 'gpu' ? atLeast(what, value, 3) : { what, value }]),
    atMost(
      'keys missed or repeated in an epoch',
      runs.reduce((sum, run) => sum + run.wrongKeys, 0),
      0,
    ),
    atMost(
      'wrong labels',
      runs.reduce((sum, run) => sum + run.wrongLabels, 0),
      0,
    ),
  ];
}

/** Reads the slots in place, as DALI's pipelines leave their outputs on the device. */
export const bareStreams: Consumer = {
  daliScript: 'measure_reader.py',
  compareRates,
  async checkBatch(server, spec, settings, daliSample) {
    await server.put(spec);
    const findings: Finding[] = [];
    for await (const batch of readBatches(server.origin, spec, { credit: 1, slots: slotsFor(spec, settings) })) {
      findings.push(
        ...checkPixels(spec, batch.tensor('out'), batch.keys, daliSample),
        atMost('wrong labels in that batch', countWrongLabels(batch), 0),
      );
      break;
    }
    await server.destroy(spec);
    return findings;
  },
};
