import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { tensorOfBytes } from '#src/frames/tensor.js';
import { benchFile } from '../support/python.js';
import { type Device, type Spec, specSchema } from '../support/spec.js';
import { noise, type Tensor } from '../support/tensors.js';

/** Plain data, so that a client thread can be handed one. */
export interface Workload {
  name: string;
  spec: Spec;
  measure: 'throughput' | 'latency';
  /** Samples in a call: at most the spec's `batch_size`. */
  batch: number;
  /** The photos' paths; absent where the input is a raw frame. */
  photos?: string[];
}

export const OWN_WORKLOADS = benchFile('workloads');

/** A sequence of one 1440p frame. */
const FRAME_SHAPE = [1, 1440, 2560, 3];

function filesIn(folder: string, pattern: RegExp, what: string): string[] {
  const names = readdirSync(folder).filter((name) => pattern.test(name));
  if (names.length === 0) throw new Error(`there are no ${what} in ${folder}`);
  return names.sort().map((name) => join(folder, name));
}

export const photosIn = (folder: string) => filesIn(folder, /\.(jpe?g|png)$/i, 'JPEG or PNG files');

export function loadWorkloads(specFolder: string, photoFolder: string, device: Device): Workload[] {
  const allPhotos = photosIn(photoFolder);
  return filesIn(specFolder, /\.json$/, 'pipeline specs').flatMap((file): Workload[] => {
    const spec = { seed: 0, ...specSchema.parse(JSON.parse(readFileSync(file, 'utf8'))), device };
    const photos = spec.nodes.some(({ op }) => op.startsWith('decoders.')) ? allPhotos : undefined;
    // A whole batch would take a small CPU most of the measured time.
    const batchSize = photos && device === 'cpu' ? Math.min(spec.batch_size, photos.length) : spec.batch_size;
    const workload = (name: string, measure: Workload['measure'], size: number): Workload => ({
      name,
      measure,
      batch: size,
      photos,
      spec: { ...spec, name, batch_size: size },
    });
    if (spec.batch_size === 1) return [workload(spec.name, 'latency', 1)];
    const single = spec.name === 'classify' ? [workload('classify-latency', 'latency', 1)] : [];
    return [workload(spec.name, 'throughput', batchSize), ...single];
  });
}

export function samplesOf({ photos }: Workload): Tensor[] {
  if (!photos) return [noise(FRAME_SHAPE)];
  return photos.map((path) => tensorOfBytes(readFileSync(path)));
}

/** The inputs that calls take in turn: each sample alone for latency, or else a full batch, in one call or several. */
export function batchesOf(workload: Workload): [Tensor[], ...Tensor[][]] {
  const samples = samplesOf(workload);
  if (workload.measure === 'latency') return [samples.slice(0, 1), ...samples.slice(1).map((sample) => [sample])];
  const { batch, spec } = workload;
  const endless = Array.from({ length: Math.ceil((spec.batch_size + batch) / samples.length) }, () => samples).flat();
  const batches: [Tensor[], ...Tensor[][]] = [endless.slice(0, batch)];
  // Once the samples come out even, further calls would repeat these.
  for (let first = batch; first < spec.batch_size && first % samples.length > 0; first += batch) {
    batches.push(endless.slice(first, first + batch));
  }
  return batches;
}
