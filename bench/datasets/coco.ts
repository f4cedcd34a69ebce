import { closeSync, copyFileSync, linkSync, mkdirSync, openSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { photosIn } from '../benchmark/workloads.js';
import { atMost, type Finding, under } from '../support/findings.js';
import { readBatches } from '../transports/reader-stream.js';
import { type Case, MIB, secondsSince, withIdleServer } from './case.js';

/** As in COCO's train2017, whose outlines take most of its 450 MB. */
const [IMAGES, OBJECTS, CATEGORIES, VERTICES] = [118_000, 860_000, 80, 30];
/** Its images take 19 GB. Each rank reads batches of them ahead, which is much of the memory. */
const MEAN_IMAGE_BYTES = 163_000;
const [RANKS, BATCH_SIZE, BATCHES] = [8, 32, 10];
/** File systems limit the links to one file. */
const LINKS_TO_A_FILE = 50_000;

const fileName = (image: number) => `${`${image}`.padStart(12, '0')}.jpg`;
const categoryOf = (object: number) => 1 + (object % (CATEGORIES - 1));

function labelsOf(image: number): number[] {
  const labels = [];
  for (let object = image; object < OBJECTS; object += IMAGES) labels.push(categoryOf(object));
  return labels;
}

function writeDataset(root: string, photo: string): string {
  mkdirSync(root);
  for (let image = 0; image < IMAGES; image++) {
    const first = image - (image % LINKS_TO_A_FILE);
    if (image === first) copyFileSync(photo, join(root, fileName(image)));
    else linkSync(join(root, fileName(first)), join(root, fileName(image)));
  }
  const outlines = Array.from({ length: 997 }, (_, seed) =>
    Array.from({ length: 2 * VERTICES }, (_, at) => (240 + 90 * Math.sin(seed + at / 9)).toFixed(2)).join(),
  );
  const file = join(root, 'instances.json');
  const descriptor = openSync(file, 'w');
  const writeList = (head: string, count: number, itemAt: (index: number) => string) => {
    for (let first = 0; first < count; first += 1000) {
      const items = Array.from({ length: Math.min(1000, count - first) }, (_, at) => itemAt(first + at));
      writeSync(descriptor, (first === 0 ? head : ',') + items.join());
    }
  };
  writeList('{"images": [', IMAGES, (id) => {
    const about = `"coco_url": "http://images.example/train2017/${fileName(id)}","date_captured": "2013-11-14 11:18:45"`;
    return `{"license": 3,"file_name": "${fileName(id)}",${about},"height": 480,"width": 640,"id": ${id}}`;
  });
  writeList('],"annotations": [', OBJECTS, (id) => {
    const shape = `"segmentation": [[${outlines[id % outlines.length]}]],"area": 2765.1486500000005,"iscrowd": 0`;
    const box = `"bbox": [${id % 300}.84,200.46,77.71,${1 + (id % 200)}.88]`;
    return `{${shape},"image_id": ${id % IMAGES},${box},"category_id": ${categoryOf(id)},"id": ${id}}`;
  });
  writeList('],"categories": [', CATEGORIES, (index) => `{"id": ${index + 1},"name": "class ${index}"}`);
  writeSync(descriptor, ']}');
  closeSync(descriptor);
  return file;
}

function measure(folder: string, annotations_file: string, polygon_masks: boolean): Promise<Finding[]> {
  const what = polygon_masks ? 'with polygons' : 'with boxes';
  const spec = {
    name: 'coco',
    batch_size: BATCH_SIZE,
    nodes: [
      { id: 'coco', op: 'readers.coco', args: { annotations_file, polygon_masks, random_shuffle: true } },
      { id: 'labels', op: 'pad', inputs: ['coco:2'], args: { shape: [Math.ceil(OBJECTS / IMAGES)] } },
    ],
    outputs: [{ name: 'labels', from: 'labels' }],
  };
  return withIdleServer(folder, async (server, aboveIdle) => {
    const [began, cpuBefore] = [performance.now(), server.cpuSeconds()];
    let [seconds, cpuSeconds, wrongLabels] = [NaN, NaN, 0];
    await server.put(spec);
    const parsedBytes = server.peakRssBytes();
    const streams = Array.from({ length: RANKS }, (_, shard_id) =>
      readBatches(server.origin, spec, { query: { shard_id, num_shards: RANKS }, credit: 2 }),
    );
    const checkNext = async (stream: (typeof streams)[number]) => {
      const next = await stream.next();
      if (next.done) throw new Error('a stream ended early');
      const labels = new Int32Array(new Uint8Array(next.value.tensor('labels').data).buffer).filter(Boolean);
      wrongLabels += Number(labels.join() !== next.value.keys.flatMap((key) => labelsOf(parseInt(key))).join());
    };
    for (let batch = 0; batch < BATCHES; batch++) {
      await Promise.all(streams.map(checkNext));
      if (batch === 0) [seconds, cpuSeconds] = [secondsSince(began), server.cpuSeconds() - cpuBefore];
    }
    for (const stream of streams) await stream.return(undefined);
    return [
      atMost(`${what}: seconds from PUT to the first batch of the slowest of ${RANKS} ranks`, seconds, 10),
      { what: `${what}: the server's CPU seconds by then`, value: cpuSeconds },
      { what: `${what}: peak MiB in all, before any image is read`, value: parsedBytes / MIB },
      under(`${what}: peak MiB above idle`, aboveIdle(server.peakRssBytes()), 400),
      { what: `${what}: peak MiB in all`, value: server.peakRssBytes() / MIB },
      atMost(`${what}: batches with wrong labels`, wrongLabels, 0),
    ];
  });
}

export const coco: Case = async (settings, folder) => {
  const distance = (path: string) => Math.abs(statSync(path).size - MEAN_IMAGE_BYTES);
  const [photo = ''] = photosIn(settings.photoFolder).sort((a, b) => distance(a) - distance(b));
  const file = writeDataset(join(folder, 'coco'), photo);
  return [
    { what: 'KiB of each image', value: statSync(photo).size / 1024 },
    { what: `MiB of JSON for ${IMAGES} images and ${OBJECTS} objects`, value: statSync(file).size / MIB },
    ...(await measure(folder, file, false)),
    ...(await measure(folder, file, true)),
  ];
};
