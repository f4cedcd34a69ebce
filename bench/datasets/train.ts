import { loadWorkloads, OWN_WORKLOADS } from '../benchmark/workloads.js';
import type { Finding } from '../support/findings.js';
import { Server } from '../support/server.js';
import type { Spec } from '../support/spec.js';
import type { Tensor } from '../support/tensors.js';
import type { Case } from './case.js';
import { runDaliReader } from './dali-reader.js';
import { warmPageCache } from './page-cache.js';
import type { Settings } from './settings.js';
import type { DatasetMaker } from './train-data.js';
import { sampleOf } from './train-pixels.js';
import { withoutAugmentation, withReader } from './train-specs.js';

/** What takes our batches, and the script that takes DALI's in the same way. */
export interface Consumer {
  daliScript: string;
  compareRates(server: Server, spec: Spec, settings: Settings, daliRate: number): Promise<Finding[]>;
  checkBatch(
    server: Server,
    spec: Spec,
    settings: Settings,
    daliSample: (id: number) => Tensor,
    folder: string,
  ): Promise<Finding[]>;
}

export function train(makeDataset: DatasetMaker, consumer: Consumer): Case {
  return (settings, folder) => {
    const workload = loadWorkloads(OWN_WORKLOADS, settings.photoFolder, settings.device).find(
      ({ name }) => name === 'train',
    );
    if (!workload?.photos) throw new Error('there is no train workload');
    // DALI's first batch, unshuffled, then holds every photo.
    const photos = workload.photos.slice(0, workload.batch);
    const dataset = makeDataset(settings, folder, photos);
    warmPageCache(dataset.root);
    const daliArgs = { ...dataset.args, ...dataset.daliArgs };
    const job = {
      spec: withReader(workload.spec, dataset.op, { ...daliArgs, random_shuffle: true }),
      reference_spec: withoutAugmentation(withReader(workload.spec, dataset.op, daliArgs)),
      seconds: settings.seconds,
    };
    const { best, tried, output } = runDaliReader(consumer.daliScript, job, settings, folder);
    const daliSample = (id: number) => sampleOf(output, id % photos.length);
    warmPageCache(dataset.root);
    const spec = withReader(workload.spec, dataset.op, { ...dataset.args, random_shuffle: true });
    const measure = async (server: Server) => [
      { what: 'set-up', value: `${settings.files} files, batches of ${spec.batch_size}, on the ${settings.device}` },
      ...Object.entries(tried).map(([tuning, value]) => ({ what: `DALI ${tuning}, images/s`, value })),
      ...(await consumer.compareRates(server, spec, settings, best)),
      ...(await consumer.checkBatch(server, withoutAugmentation(spec), settings, daliSample, folder)),
    ];
    return Server.with(settings.device, measure, folder);
  };
}
