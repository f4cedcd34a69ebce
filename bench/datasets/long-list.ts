import { copyFileSync, linkSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { photosIn } from '../benchmark/workloads.js';
import { atMost, under } from '../support/findings.js';
import { readBatches } from '../transports/reader-stream.js';
import { type Case, secondsSince, withIdleServer } from './case.js';

const [CLASSES, CLASS_FILES] = [1000, 1300];
const [BATCH_SIZE, BATCHES] = [32, 100];
/** A prime, so that stepping by it visits every name once, in a scattered order. */
const STRIDE = 700_001;

const className = (label: number) => `train/n${`${label}`.padStart(8, '0')}`;
const fileName = (index: number) => `ILSVRC2012_${`${index}`.padStart(8, '0')}.JPEG`;

/** Every class is a link to one folder of links to the photos, so each name in the list can be read. */
function writeList(root: string, photos: string[]): string {
  const shared = join(root, 'shared');
  for (const folder of [shared, join(root, 'train')]) mkdirSync(folder, { recursive: true });
  for (let index = 0; index < CLASS_FILES; index++) {
    const [photo, file] = [photos[index], join(shared, fileName(index))];
    if (photo) copyFileSync(photo, file);
    else linkSync(join(shared, fileName(index % photos.length)), file);
  }
  for (let label = 0; label < CLASSES; label++) symlinkSync('../shared', join(root, className(label)));
  const lines = Array.from({ length: CLASSES * CLASS_FILES }, (_, line) => {
    const id = (line * STRIDE) % (CLASSES * CLASS_FILES);
    const label = Math.floor(id / CLASS_FILES);
    return `${className(label)}/${fileName(id % CLASS_FILES)} ${label}\n`;
  });
  const list = join(root, 'list.txt');
  writeFileSync(list, lines.join(''));
  return list;
}

export const longList: Case = (settings, folder) => {
  const root = join(folder, 'long-list');
  const args = { file_root: root, file_list: writeList(root, photosIn(settings.photoFolder)), random_shuffle: true };
  const spec = {
    name: 'long-list',
    batch_size: BATCH_SIZE,
    nodes: [{ id: 'files', op: 'readers.file', args }],
    outputs: [
      { name: 'file', from: 'files', ragged: true },
      { name: 'label', from: 'files:1' },
    ],
  };
  return withIdleServer(folder, async (server, aboveIdle) => {
    const began = performance.now();
    let [seconds, firstPeak, batches, wrongLabels] = [NaN, NaN, 0, 0];
    await server.put(spec);
    for await (const batch of readBatches(server.origin, spec, { credit: 2 })) {
      if (batches === 0) [seconds, firstPeak] = [secondsSince(began), aboveIdle(server.peakRssBytes())];
      const labels = new Int32Array(new Uint8Array(batch.tensor('label').data).buffer);
      wrongLabels += batch.keys.filter((key, index) => !key.includes(`${className(labels[index] ?? -1)}/`)).length;
      if (++batches === BATCHES) break;
    }
    return [
      atMost(`seconds from PUT to the first batch, ${CLASSES * CLASS_FILES} names`, seconds, 3),
      { what: 'peak MiB above idle by then', value: firstPeak },
      under(
        `peak MiB above idle after ${BATCHES} batches of ${BATCH_SIZE} photos`,
        aboveIdle(server.peakRssBytes()),
        150,
      ),
      atMost('wrong labels', wrongLabels, 0),
    ];
  });
};
