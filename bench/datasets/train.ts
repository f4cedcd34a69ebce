import { check, MEAN_LEVELS_AFTER_DECODING } from '../benchmark/check.js';
import { loadWorkloads, OWN_WORKLOADS } from '../benchmark/workloads.js';
import { atLeast, atMost, type Finding } from '../support/findings.js';
import { Server } from '../support/server.js';
import type { Spec } from '../support/spec.js';
import type { Tensor } from '../support/tensors.js';
import { readBatches } from '../transports/reader-stream.js';
import type { Case } from './case.js';
import { runDaliReader } from './dali-reader.js';
import { warmPageCache } from './page-cache.js';
import type { Settings } from './settings.js';
import { countWrongLabels, type Dataset, type DatasetMaker, idOf } from './train-data.js';
import { withoutAugmentation, withReader } from './train-specs.js';
import { slotsFor, timeStreams } from './train-streams.js';

/** Two decoders stay well within this on any one photo, and two photos differ by far more. */
const WORST_SAMPLE_LEVELS = 8;

function measureDaliReader(workload: Spec, { op, args, daliArgs }: Dataset, settings: Settings, folder: string) {
  const job = {
    spec: withReader(workload, op, { ...args, ...daliArgs, random_shuffle: true }),
    reference_spec: withoutAugmentation(withReader(workload, op, { ...args, ...daliArgs })),
    seconds: settings.seconds,
  };
  return runDaliReader('measure_reader.py', job, settings, folder);
}

function sampleOf({ dtype, shape: [samples = 1, ...shape], data }: Tensor, index: number): Tensor {
  const bytes = data.length / samples;
  return { dtype, shape, data: data.subarray(index * bytes, (index + 1) * bytes) };
}

/** Compares each sample of a shuffled batch with what DALI makes of the photo that its key names. */
async function checkPixels(server: Server, spec: Spec, settings: Settings, daliSample: (id: number) => Tensor) {
  await server.put(spec);
  const findings: Finding[] = [];
  for await (const batch of readBatches(server.origin, spec, { credit: 1, slots: slotsFor(spec, settings) })) {
    const pixels = batch.tensor('out');
    const gaps = batch.keys.map(
      (key, index) => check(spec, sampleOf(pixels, index), 'dali', daliSample(idOf(key))).mean,
    );
    const mean = gaps.reduce((sum, gap) => sum + gap) / gaps.length;
    findings.push(
      atMost('without augmentation, mean levels off DALI', mean, MEAN_LEVELS_AFTER_DECODING),
      atMost('the same for the worst sample', Math.max(...gaps), WORST_SAMPLE_LEVELS),
      atMost('wrong labels in that batch', countWrongLabels(batch), 0),
    );
    break;
  }
  await server.destroy(spec);
  return findings;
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

export function train(makeDataset: DatasetMaker): Case {
  return (settings, folder) => {
    const workload = loadWorkloads(OWN_WORKLOADS, settings.photoFolder, settings.device).find(
      ({ name }) => name === 'train',
    );
    if (!workload?.photos) throw new Error('there is no train workload');
    // DALI's first batch, unshuffled, then holds every photo.
    const photos = workload.photos.slice(0, workload.batch);
    const dataset = makeDataset(settings, folder, photos);
    warmPageCache(dataset.root);
    const { best, tried, output } = measureDaliReader(workload.spec, dataset, settings, folder);
    warmPageCache(dataset.root);
    const spec = withReader(workload.spec, dataset.op, { ...dataset.args, random_shuffle: true });
    const measure = async (server: Server) => [
      { what: 'set-up', value: `${settings.files} files, batches of ${spec.batch_size}, on the ${settings.device}` },
      ...Object.entries(tried).map(([tuning, value]) => ({ what: `DALI ${tuning}, images/s`, value })),
      ...(await compareRates(server, spec, settings, best)),
      ...(await checkPixels(server, withoutAugmentation(spec), settings, (id) => sampleOf(output, id % photos.length))),
    ];
    return Server.with(settings.device, measure, folder);
  };
}
